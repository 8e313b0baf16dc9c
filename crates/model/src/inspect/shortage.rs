//! Why a driver says that it ran out, when the arguments are in order.
//!
//! The code is no guide: drivers answer "out of host memory" for the device, and the reverse.

use crate::host::{CardQuestion, CardUse, Surroundings};
use crate::model::{Inquiry, WORTH_A_LOOK};
use crate::rules::memory::allocation_too_large;
use crate::rules::memory::memory_flags::ON_HOST;
use crate::rules::resources::shortage::{Holder, Need, Shortage};
use crate::rules::resources::{device_memory_full, device_memory_taken, host_memory_full};
use crate::state::holdings::{Account, Allocation};
use crate::state::objects;
use crate::track::holdings;
use crate::{Check, Fault, FaultClass, lock};
use clwhy_api::queries::*;
use clwhy_api::status::CL_OUT_OF_HOST_MEMORY;
use clwhy_api::{CallId, Effect, Handle, Kind};

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The size of what the call creates, and whether that is to lie in the host's memory.
fn creation(check: &Check) -> Option<(u64, bool)> {
    let spec = check.id.spec();
    let argument = |name| check.named_argument(name);
    let size = match spec.effect {
        _ if check.queue().is_some() => return None,
        Effect::Creates(Kind::Mem) if check.id == CallId::clCreatePipe => {
            u64::from(check.words[2] as u32) * u64::from(check.words[3] as u32)
        }
        Effect::Creates(Kind::Mem) | Effect::Pointer if argument("size").is_some() => {
            argument("size")?
        }
        Effect::Creates(Kind::Mem) => check.notes.new_image_bytes.get()?,
        _ => return None,
    };
    let on_host = check.memory_flags() & ON_HOST != 0;
    Some((size, on_host || check.id == CallId::clHostMemAllocINTEL))
}

fn pci_address(check: &Check, device: Handle) -> Option<String> {
    const CL_DEVICE_PCI_BUS_INFO_KHR: u32 = 0x410F;
    const CL_DEVICE_TOPOLOGY_AMD: u32 = 0x4037;
    let ask = |name| check.host.query(CallId::clGetDeviceInfo, &[device.0], name);
    let [domain, bus, slot, function] = match ask(CL_DEVICE_PCI_BUS_INFO_KHR) {
        Some(info) => <[[u8; 4]; 4]>::try_from(info.as_chunks().0)
            .ok()?
            .map(u32::from_ne_bytes),
        None => match ask(CL_DEVICE_TOPOLOGY_AMD)?[..] {
            [1, .., bus, slot, function] => [0, bus, slot, function].map(u32::from),
            _ => return None,
        },
    };
    Some(format!("{domain:04x}:{bus:02x}:{slot:02x}.{function:x}"))
}

fn surroundings(check: &Check, account: &Account, shortage: &Shortage) -> Surroundings {
    let card = (!account.shares_host_memory).then(|| CardQuestion {
        name: shortage.device.clone(),
        is_nvidia: account.is_nvidia,
        pci_address: pci_address(check, account.device),
        size: shortage.size,
    });
    let mut surroundings = check.host.surroundings(card);
    if surroundings.card.is_none() && !account.shares_host_memory {
        let device = check.ask(account.device);
        let kib = device.words(CL_DEVICE_GLOBAL_FREE_MEMORY_AMD);
        surroundings.card = kib.first().map(|kib| {
            let free = kib.saturating_mul(1024);
            let used = shortage.size.saturating_sub(free);
            CardUse {
                used,
                free,
                ..CardUse::default()
            }
        });
    }
    surroundings
}

/// Adds who holds the memory, and which of those the program has dropped.
fn find_holders(check: &Check, account: &Account, shortage: &mut Shortage) {
    let holdings = objects::allocations(&check.model.objects);
    let all = || holdings.iter().map(|it| &**it);
    let is_eager =
        check.id.spec().effect == Effect::Creates(Kind::Mem) && !shortage.exceeds_device();
    let counts =
        |it: &&Allocation| it.is_committed_on(account) || (is_eager && it.is_created_on(account));
    shortage.holders = Holder::of(all().filter(counts));
    shortage.host_holders = Holder::of(all().filter(|it| it.is_on_host()));
    let census = check.model.census();
    for holder in &mut shortage.holders {
        let objects = census.iter().find(|it| it.born == holder.born);
        holder.is_dropped = objects.is_some_and(|it| !it.is_kept);
    }
}

/// The likeliest cause comes first. `most` is the device's largest allocation.
fn check_causes(shortage: &Shortage, largest: Option<&Allocation>, most: u64) -> Result<(), Fault> {
    let (limits, device) = ([most, shortage.size], &shortage.device);
    let check_size = |bound| match largest {
        Some(it) => allocation_too_large::check_first_use(it, bound, limits, device),
        None => Ok(()),
    };
    // NVIDIA takes a buffer above its stated limit as long as there is room.
    check_size(shortage.size)?;
    host_memory_full::check_strict_limits(shortage)?;
    device_memory_full::check_sums(shortage)?;
    device_memory_taken::check(shortage)?;
    device_memory_full::check_nearly_full(shortage)?;
    check_size(most)?;
    Ok(host_memory_full::check_loose_limits(shortage)?)
}

/// None if the call concerns no known device.
pub fn inquire(check: &Check) -> Option<Arc<Inquiry>> {
    let account = holdings::account(check)?;
    let demand = holdings::demand(check);
    let fresh: Vec<_> = demand.iter().flat_map(|it| it.fresh()).collect();
    let need = match creation(check) {
        Some((size, on_host)) => Need::New { size, on_host },
        None if fresh.is_empty() => Need::Unknown,
        None => Need::FirstUse(Holder::of(fresh.iter().copied())),
    };
    let device = check.ask(account.device);
    let mut shortage = Shortage {
        call: check.id,
        blames_host: check.refused_with(CL_OUT_OF_HOST_MEMORY),
        device: device.text(CL_DEVICE_NAME).unwrap_or_default(),
        size: device.number(CL_DEVICE_GLOBAL_MEM_SIZE)?,
        shares_host_memory: account.shares_host_memory,
        committed: account.committed.now(),
        created: account.created.now(),
        need,
        holders: Vec::new(),
        host_holders: Vec::new(),
        surroundings: Surroundings::default(),
    };
    let occasion = (check.site(), check.status(), shortage.exceeds_device());
    if let Some(earlier) = lock(&check.model.inquiries.by_occasion).get(&occasion) {
        return Some(earlier.clone());
    }
    find_holders(check, account, &mut shortage);
    // This machine has no part in a rehearsed refusal.
    if check.host.rehearsed().is_none() {
        shortage.surroundings = surroundings(check, account, &shortage);
    }
    let most = device
        .number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        .unwrap_or_default();
    let cause = check_causes(&shortage, fresh.first().copied(), most).err();
    let inquiry = Arc::new(Inquiry { shortage, cause });
    lock(&check.model.inquiries.by_occasion).insert(occasion, inquiry.clone());
    Some(inquiry)
}

/// Reports the cause. Memory that found no room before folds the call under that failure.
pub fn raise(check: &Check, cause: Fault) {
    let (site, demand) = (check.site(), holdings::demand(check));
    let fresh = || demand.iter().flat_map(|it| it.fresh());
    match fresh().find_map(|it| it.refusal.get()) {
        Some(&(first, root)) if first != site => check.follow(root),
        _ => check.raise(cause),
    }
    if let Some(root) = check.root() {
        fresh().for_each(|it| _ = it.refusal.set((site, root)));
    }
}

/// PoCL aborts when a `ulimit` leaves no room for a buffer at its first use. Other drivers have
/// allocated it long before, so this counts only if the call then fails.
#[inline]
pub fn foresee(check: &Check) {
    let has_unused =
        |it: &Account| it.created.now() >= it.committed.now().saturating_add(WORTH_A_LOOK);
    if check.model.inquiries.is_limited.load(Relaxed)
        && !check.refused()
        && check.queue().is_some()
        && holdings::account(check).is_some_and(|it| it.shares_host_memory && has_unused(it))
        && let Some(needed @ WORTH_A_LOOK..) = holdings::demand(check).map(|it| it.fresh_bytes())
        && check.host.room_under_ulimit().is_some_and(|it| it < needed)
        && let Some(inquiry) = inquire(check)
        && let Err(fault) = host_memory_full::check_strict_limits(&inquiry.shortage)
    {
        check.raise_as(FaultClass::Suspect, fault.into());
    }
}
