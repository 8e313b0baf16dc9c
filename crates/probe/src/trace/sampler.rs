//! Chooses the commands to time, where timing all would slow the program.
//!
//! On NVIDIA's driver a timed launch takes about 11 microseconds more than an untimed one. One in
//! each [`INTERVAL`] costs 3% of the time. Each kind of command has an allowance of its own, so
//! that a rare or long one is always timed, however many short ones surround it.

use super::commands::Driver;
use super::{Writer, items};
use crate::call::CallInProgress;
use crate::os;
use clwhy_api::queries::CL_DEVICE_VENDOR_ID;
use clwhy_api::{CallId, Words};
use clwhy_channel::trace::{Clock, Timing, work_items};
use clwhy_model::{Host, StackId};
use rustc_hash::FxHashMap;

const NVIDIA: u32 = 0x10de;
/// In nanoseconds.
const INTERVAL: u64 = 400_000;
const BURST: u64 = 1000;
const MOST_KINDS: usize = 1 << 14;

/// A stack, a kernel or 0, and the magnitude of the size.
type Kind = (StackId, u64, u32);

/// For each kind, the time up to which its allowance is spent.
#[derive(Default)]
pub struct Sampler(FxHashMap<Kind, u64>);

impl Sampler {
    fn takes(&mut self, kind: Kind, now: u64) -> bool {
        if self.0.len() >= MOST_KINDS {
            self.0.clear();
        }
        let spent = self.0.entry(kind).or_default();
        let then = now.max(*spent) + INTERVAL;
        let is_allowed = then <= now + BURST * INTERVAL;
        if is_allowed {
            *spent = then;
        }
        is_allowed
    }
}

/// Whether the commands of a queue on this device are to be sampled.
pub fn suits(call: &CallInProgress, device: u64) -> bool {
    let (thread, route) = (call.thread, call.route);
    let vendor =
        || Driver { thread, route }.ask(CallId::clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID);
    match thread.writer.as_ref().map(|it| it.recorder.settings.timing) {
        Some(Timing::ByDevice) => vendor() == Some(NVIDIA),
        timing => timing == Some(Timing::Sampled),
    }
}

pub fn skips(call: &CallInProgress, writer: &Writer, words: &Words) -> bool {
    let sizes_at = |list: u64, count: u64| {
        let size = |index: u64| items::word_at(call.thread, list.wrapping_add(index * 8));
        work_items([0, 1, 2].map(|it| (it < count).then(|| size(it)).flatten().unwrap_or(0)))
    };
    let plan = &writer.recorder.plans[call.id as usize];
    let (kernel, size) = match (call.id, plan.size, plan.region) {
        (CallId::clEnqueueNDRangeKernel, ..) => (words[1], sizes_at(words[4], words[2] & 3)),
        (CallId::clEnqueueTask, ..) => (words[1], 1),
        (_, Some(size), _) => (0, words[size]),
        (_, _, region) => (0, region.map_or(0, |it| sizes_at(words[it], 3))),
    };
    os::keeping_errno(|| {
        let kind = (call.stack(), kernel, size.leading_zeros());
        let sampler = writer.sampler.try_borrow_mut();
        sampler.is_ok_and(|mut it| !it.takes(kind, Clock::Monotonic.ticks()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_one_kernel_is_thinned_and_takes_nothing_from_another() {
        let (mut sampler, mut timed) = (Sampler::default(), [0, 0]);
        for now in (0..2_000_000_000).step_by(5000) {
            timed[0] += u64::from(sampler.takes((StackId(1), 1, 0), now));
            timed[1] += u64::from(now % 1_000_000 == 0 && sampler.takes((StackId(1), 2, 0), now));
        }
        assert_eq!(timed, [BURST + 2 * 2500 - 1, 2000]);
    }
}
