//! Catches near overruns of a kernel that is not instrumented, by the bytes around its buffers.

use super::{GUARD, Padded};
use crate::runtime::driver::Owned;
use crate::stages::sanitizer::Stage;
use crate::stages::sanitizer::preparations::Preparations;
use crate::stages::sanitizer::readback::{ReadRequest, Verdict};
use clwhy_api::CallId::clEnqueueCopyBuffer;
use clwhy_api::constants::CL_MEM_READ_WRITE;
use clwhy_model::in_kernel::Launching;
use clwhy_model::lock;
use clwhy_model::rules::kernels::guard_overwritten::{self, PATTERN};
use std::sync::Arc;

pub struct Guarded {
    argument: usize,
    padded: Arc<Padded>,
    whole: u64,
}

impl Guarded {
    fn starts(&self) -> [u64; 2] {
        [0, GUARD + self.padded.size]
    }
}

/// The guards are filled anew for each launch, so that an earlier kernel's overrun is not blamed on it.
pub fn arm(stage: Stage, before: &mut Preparations) -> Vec<Guarded> {
    let mut armed: Vec<Guarded> = Vec::new();
    for (argument, memory) in before.launching.memory.iter().enumerate() {
        let storage = memory.as_ref().filter(|it| it.image.is_none());
        let storage = storage.map(|it| it.storage);
        let is_new = |storage: &u64| armed.iter().all(|it| it.padded.window != *storage);
        let mut guard = || {
            let buffers = &stage.sanitizer.buffers;
            let padded = lock(buffers).get(&storage.filter(is_new)?)?.padded.clone();
            let guarded = Guarded {
                argument,
                whole: padded.whole(before.driver)?,
                padded,
            };
            for start in guarded.starts() {
                before
                    .fill(guarded.whole, PATTERN, start..start + GUARD)
                    .ok()?;
            }
            Some(guarded)
        };
        armed.extend(guard());
    }
    armed
}

/// The guards are copied out first, since the host may have no access to their buffers. Also
/// returns the events of those copies.
pub fn inspect(
    stage: Stage,
    launching: Arc<Launching>,
    armed: &[Guarded],
    launch: &Owned,
) -> Option<(ReadRequest, Vec<Owned>)> {
    let (driver, queue, process) = (&stage.context.driver, stage.words[0], stage.process);
    let size = 2 * GUARD * armed.len() as u64;
    let all = driver.buffer(CL_MEM_READ_WRITE, size, 0)?;
    let guards = armed
        .iter()
        .flat_map(|it| it.starts().map(|start| (it.whole, start)));
    let copies = (0..).zip(guards).map(|(slot, (whole, start))| {
        let leading = [queue, whole, all.handle, start, slot * GUARD, GUARD];
        driver
            .enqueue(clEnqueueCopyBuffer, &leading, &[launch.handle])
            .ok()
    });
    let copies = copies.collect::<Option<Vec<_>>>()?;
    let arguments: Vec<_> = armed.iter().map(|it| it.argument).collect();
    let judge = move |bytes: &[u8]| {
        let pairs = arguments
            .iter()
            .copied()
            .zip(bytes.chunks(2 * GUARD as usize));
        let faults = pairs.filter_map(|(argument, pair)| {
            let (before, after) = pair.split_at(GUARD as usize);
            let fault = guard_overwritten::check(&launching, argument, before, after).err()?;
            Some((launching.site, fault.into()))
        });
        let faults: Vec<_> = faults.collect();
        let verdict = if faults.is_empty() {
            Verdict::Clean
        } else {
            Verdict::Dangerous
        };
        crate::runtime::report_accepted(process, faults);
        verdict
    };
    Some((ReadRequest::new(all, size, judge), copies))
}
