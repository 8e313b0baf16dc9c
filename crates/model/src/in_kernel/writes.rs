//! What a call other than a launch writes to the device's memory.

use super::launch::tracked_object;
use crate::check::Check;
use crate::geometry::Extent;
use crate::rules::memory::host_pointer::TAKES_POINTER;
use crate::state::launching::EarlierWrite;
use crate::state::objects::{AccessKind, Accesses, Target};
use crate::track::accesses;
use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Effect, Kind};

/// Each with its storage. The driver has accepted the call, and has returned this.
pub fn writes(check: &Check, returned: u64) -> Vec<(u64, EarlierWrite)> {
    let write = |storage, bytes| {
        (
            storage,
            EarlierWrite {
                site: check.full_site(),
                bytes,
                launch: None,
            },
        )
    };
    let spec = check.id.spec();
    // The host can write any of these without a call.
    if matches!(
        check.id,
        CallId::clSVMAlloc | CallId::clSharedMemAllocINTEL | CallId::clHostMemAllocINTEL
    ) {
        return vec![write(returned, 0..u64::MAX)];
    }
    if spec.effect == Effect::Creates(Kind::Mem) {
        let has_contents = check.memory_flags() & TAKES_POINTER != 0;
        return Vec::from_iter(has_contents.then(|| write(returned, 0..u64::MAX)));
    }
    let mut all = Accesses::new();
    if spec.position(Meaning::EventOut).is_some() {
        accesses::of(check, None, &mut all);
    }
    let written = all
        .iter()
        .filter(|it| matches!(it.kind, AccessKind::Write) || it.kind.maps_for_writing());
    let writes = written.filter_map(|access| {
        let (storage, start) = match &access.target {
            Target::Memory(object) => {
                tracked_object(check, object).map(|it| (it.storage, it.offset))?
            }
            Target::Svm(block) => (block.start.0, 0),
            Target::Host(_) => return None,
        };
        let (offset, size) = match access.extent {
            Extent::Bytes(span) => (span.offset, span.size),
            _ => (0, u64::MAX),
        };
        let first = start.saturating_add(offset);
        Some(write(storage, first..first.saturating_add(size)))
    });
    writes.collect()
}
