//! Catches near overruns of a kernel that is not instrumented, by the bytes around its buffers.

use super::{GUARD, Padded};
use crate::runtime::driver::{Commands, Owned};
use crate::runtime::report_accepted_of;
use crate::stages::sanitizer::Stage;
use crate::stages::sanitizer::preparations::Preparations;
use crate::stages::sanitizer::readback::{ReadRequest, Verdict};
use clwhy_api::Handle;
use clwhy_api::constants::CL_MEM_READ_WRITE;
use clwhy_model::in_kernel::Launching;
use clwhy_model::lock;
use clwhy_model::rules::kernels::guard_overwritten::{self, PATTERN};
use std::sync::Arc;

pub struct Guarded {
    argument: usize,
    padded: Arc<Padded>,
    whole: Handle,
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
        let storage = storage.map(|it| Handle(it.storage));
        let is_new = |storage: &Handle| armed.iter().all(|it| it.padded.window != *storage);
        let mut guard = || {
            let buffers = &stage.sanitizer.buffers;
            let padded = lock(buffers).get(&storage.filter(is_new)?)?.padded.clone();
            let guarded = Guarded {
                argument,
                whole: padded.whole(before.driver)?,
                padded,
            };
            for start in guarded.starts() {
                let bytes = start..start + GUARD;
                before.fill(guarded.whole, PATTERN, bytes).ok()?;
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
    let (driver, queue, process) = (stage.driver(), stage.queue(), stage.process);
    let size = 2 * GUARD * armed.len() as u64;
    let all = driver.buffer(CL_MEM_READ_WRITE, size, 0)?;
    let guards = (armed.iter()).flat_map(|it| it.starts().map(|start| (it.whole, start)));
    let after_launch = Commands::new(driver, queue, std::slice::from_ref(&launch.handle));
    let copy = |(slot, guard)| after_launch.copy(guard, (all.handle, slot * GUARD), GUARD);
    let copies: Result<Vec<_>, _> = (0u64..).zip(guards).map(copy).collect();
    let copies = copies.ok()?;
    let arguments: Vec<_> = armed.iter().map(|it| it.argument).collect();
    let call = stage.call.traced.get();
    let judge = move |bytes: &[u8]| {
        let pairs = arguments.iter().zip(bytes.chunks(2 * GUARD as usize));
        let faults = pairs.filter_map(|(&argument, pair)| {
            let (before, after) = pair.split_at(GUARD as usize);
            let fault = guard_overwritten::check(&launching, argument, before, after).err()?;
            Some((launching.site, fault.into()))
        });
        let faults: Vec<_> = faults.collect();
        let verdict = match faults.is_empty() {
            true => Verdict::Clean,
            false => Verdict::Dangerous,
        };
        report_accepted_of(process, call, faults);
        verdict
    };
    Some((ReadRequest::new(all, size, judge), copies))
}
