//! The commands that use each block of shared virtual memory, and the blocks that were freed.

use super::users::Users;
use super::{Found, backings};
use crate::argument::signature;
use crate::objects::{Kernel, Ref, SvmBlock};
use crate::rules::host_memory::host_memory_freed::Loss;
use crate::rules::host_memory::svm_freed::{Pointer, SvmFreed};
use crate::touches::{Enqueued, Target, Touch};
use crate::{Check, Site, lock};
use clwhy_api::constants::{CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, CL_KERNEL_EXEC_INFO_SVM_PTRS};
use clwhy_api::queries::CL_DEVICE_SVM_CAPABILITIES;
use clwhy_api::{Address, Call, CallId, args};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const REMEMBERED_FREES: usize = 256;

#[derive(Default)]
struct State {
    /// By the start of a live block.
    users: BTreeMap<Address, Users>,
    /// Each with the call that freed it, until its addresses may be in use again.
    freed: VecDeque<(SvmBlock, Site)>,
}

#[derive(Default)]
pub struct Blocks {
    state: Mutex<State>,
    exists: AtomicBool,
}

impl Blocks {
    /// Whether there ever was a block.
    pub fn exists(&self) -> bool {
        self.exists.load(Relaxed)
    }

    fn freed(&self, pointer: Address) -> Option<(SvmBlock, Site)> {
        self.exists().then_some(())?;
        let state = lock(&self.state);
        let mut freed = state.freed.iter().copied();
        freed.find(|(block, _)| pointer.0.wrapping_sub(block.start.0) < block.size)
    }

    fn forget_frees(&self, start: Address, size: u64) {
        let range = |start: Address, size| start.0..start.0.saturating_add(size);
        let is_apart = |block: &SvmBlock| {
            !super::overlap(&range(block.start, block.size), &range(start, size))
        };
        lock(&self.state).freed.retain(|(block, _)| is_apart(block));
    }

    fn retire(&self, block: SvmBlock, freed: Option<Site>) -> Users {
        let mut state = lock(&self.state);
        state.freed.extend(freed.map(|site| (block, site)));
        if state.freed.len() > REMEMBERED_FREES {
            state.freed.pop_front();
        }
        state.users.remove(&block.start).unwrap_or_default()
    }
}

fn blocks<'a>(check: &Check<'a>) -> &'a Blocks {
    &check.model.host_memory.svm
}

fn block_at(check: &Check, start: Address) -> Option<SvmBlock> {
    let block = check.context()?.svm.containing(start);
    block.filter(|block| block.start == start)
}

pub fn was_freed(check: &Check, pointer: Address) -> bool {
    blocks(check).freed(pointer).is_some()
}

pub fn allocated(check: &Check, start: Address) -> Option<()> {
    let block = block_at(check, start)?;
    blocks(check).exists.store(true, Relaxed);
    blocks(check).forget_frees(start, block.size);
    Some(())
}

/// The program passes this pointer anew. Where devices share all memory, it may be the same address
/// in another allocation.
pub fn named(check: &Check, pointer: Address) {
    let shares_all = || {
        let offered = |it| check.host.ask(it).number(CL_DEVICE_SVM_CAPABILITIES);
        check.context().is_none_or(|context| {
            let mut offers = context
                .devices(check.host)
                .filter_map(|it| offered(it.handle));
            offers.any(|offer| offer & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0)
        })
    };
    if blocks(check).freed(pointer).is_some()
        && (!check.model.sees_all()
            || check.host.heap_block(pointer).is_some()
            || check.host.is_mapped(pointer) && shares_all())
    {
        blocks(check).forget_frees(pointer, 1);
    }
}

pub fn listed(check: &Check, call: args::clSetKernelExecInfo) -> Option<()> {
    (call.param_name == CL_KERNEL_EXEC_INFO_SVM_PTRS).then_some(())?;
    let pointers = check
        .host
        .words(call.param_value, call.param_value_size / 8);
    let pointers: Vec<_> = pointers.map(Address).collect();
    pointers.iter().for_each(|pointer| named(check, *pointer));
    *lock(&check.get::<Kernel>(call.kernel)?.listed_svm) = pointers;
    Some(())
}

fn require_live(check: &Check, pointer: Address, name: impl FnOnce() -> Pointer) {
    if let Some((block, freed)) = blocks(check).freed(pointer) {
        let pointer = name();
        check.raise(SvmFreed::Before {
            block,
            freed,
            pointer,
        });
    }
}

pub fn free(check: &Check, pointer: Address, found: &mut Found) {
    let Some(block) = block_at(check, pointer) else {
        return require_live(check, pointer, || Pointer::Freed);
    };
    let site = check.site();
    let user = blocks(check).retire(block, Some(site)).in_flight(|_| true);
    // The driver calls a program's function for `clEnqueueSVMFree` once it is safe to free.
    let is_programs_choice = || check.model.sees_order() && !check.host.is_called_by_driver();
    if let Some(user) = user.filter(|_| is_programs_choice()) {
        return check.raise(SvmFreed::InFlight {
            block,
            user,
            enqueued: false,
        });
    }
    let range = block.start.0..block.start.0 + block.size;
    let loss = || is_programs_choice().then_some(Loss::Svm(site));
    backings::release(&check.model.host_memory, &range, &loss, found);
}

pub fn free_after_waiting(check: &Check, pointer: Address) -> Option<()> {
    blocks(check).retire(block_at(check, pointer)?, Some(check.site()));
    Some(())
}

pub fn before_command(check: &Check, touches: &[Touch], kernel: Option<Ref<Kernel>>) {
    use CallId::*;
    if !blocks(check).exists() {
        return;
    }
    for touch in touches {
        match (&touch.target, kernel, touch.argument) {
            (Target::Host(pointer), Some(kernel), Some(index)) => {
                let argument = || Pointer::Argument(signature::argument(check.host, kernel, index));
                require_live(check, *pointer, argument);
            }
            // Other commands take any host pointer, and the address may be in use again.
            (Target::Host(pointer), ..)
                if matches!(
                    check.id,
                    clEnqueueSVMMap | clEnqueueSVMUnmap | clEnqueueSVMMemFill
                ) =>
            {
                named(check, *pointer);
                require_live(check, *pointer, || Pointer::Parameter);
            }
            _ => {}
        }
    }
    if let Some(kernel) = kernel {
        let listed = lock(&kernel.listed_svm).clone();
        for pointer in listed {
            require_live(check, pointer, || {
                Pointer::Listed(kernel.facts.name.to_string())
            });
        }
    }
}

pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    if !blocks(check).exists() {
        return;
    }
    let add = |block: &SvmBlock| {
        let mut state = lock(&blocks(check).state);
        state.users.entry(block.start).or_default().add(enqueued);
    };
    for touch in enqueued.touches {
        if let Target::Svm(block) = &touch.target {
            add(block);
        }
    }
    if let (Some(kernel), Some(context)) = (enqueued.kernel, check.context()) {
        let listed = lock(&kernel.listed_svm).clone();
        let blocks = listed
            .into_iter()
            .filter_map(|it| context.svm.containing(it));
        blocks.for_each(|block| add(&block));
    } else if let Call::clEnqueueSVMFree(call) = check.call()
        && call.pfn_free_func.is_null()
    {
        let pointers = check
            .host
            .words(call.svm_pointers, call.num_svm_pointers.into());
        for block in pointers.filter_map(|pointer| block_at(check, Address(pointer))) {
            free_in_turn(check, enqueued, block);
        }
    }
}

fn free_in_turn(check: &Check, Enqueued { command, .. }: &Enqueued, block: SvmBlock) {
    // Behind a user event, the program may let any other command go first.
    let is_due = !command.is_gated() && check.model.sees_order();
    let users = blocks(check).retire(block, is_due.then_some(command.site));
    if let Some(user) = users.in_flight(|it| is_due && !it.happens_before(command)) {
        check.raise(SvmFreed::InFlight {
            block,
            user,
            enqueued: true,
        });
    }
}
