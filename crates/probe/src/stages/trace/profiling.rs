//! Turns profiling on for every queue, and answers the program as if that had not happened.

use super::queues::{EventCalls, EventsToCollect, OriginalProperties, TimedQueues};
use super::{ThreadRecorder, items};
use crate::os;
use crate::runtime::{CallInProgress, Next, guarded, outcome_of, refuse};
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Kind};
use clwhy_api::{CallId, Functions, Handle, Words};
use clwhy_channel::trace::Timing;

/// Whether the answer to this query could show that commands are timed.
#[inline(always)]
pub fn may_reveal_timing(query: u64) -> bool {
    is_reference_count(query as u32)
        || matches!(
            query as u32,
            CL_QUEUE_PROPERTIES | CL_QUEUE_PROPERTIES_ARRAY | CL_PROFILING_COMMAND_QUEUED
                ..=CL_PROFILING_COMMAND_COMPLETE
        )
}

#[inline(always)]
fn is_reference_count(query: u32) -> bool {
    matches!(
        query,
        CL_CONTEXT_REFERENCE_COUNT
            | CL_QUEUE_REFERENCE_COUNT
            | CL_MEM_REFERENCE_COUNT
            | CL_SAMPLER_REFERENCE_COUNT
            | CL_PROGRAM_REFERENCE_COUNT
            | CL_KERNEL_REFERENCE_COUNT
            | CL_EVENT_REFERENCE_COUNT
            | CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR
    )
}

pub fn perform(call: &CallInProgress, writer: &ThreadRecorder, words: &Words, next: Next) -> u64 {
    use CallId::*;
    let queues = &writer.recorder.queues;
    let asked = |queue| queues.with(queue, |it| it.asked.clone()).flatten();
    let query = words[1] as u32;
    match call.id.core() {
        clCreateCommandQueue | clCreateCommandQueueWithProperties => {
            create(call, writer, words, next)
        }
        clSetCommandQueueProperty => set_property(queues, words, next),
        clGetEventProfilingInfo if queues.hides_any() => {
            let (route, event) = (call.route, words[0]);
            let driver = EventCalls { writer, route };
            let is_hidden = || {
                // Rusticl 22 only pretends to profile, and gives the same answers on every queue.
                driver.queue(event).and_then(asked).is_some()
                    && driver.time(event, CL_PROFILING_COMMAND_QUEUED) != Some(0)
            };
            match os::keeping_errno(is_hidden) {
                true => refuse(call.id, words, CL_PROFILING_INFO_NOT_AVAILABLE),
                false => next(words),
            }
        }
        clGetCommandQueueInfo if query == CL_QUEUE_PROPERTIES => {
            let returned = next(words);
            if returned as i32 == 0 && asked(words[0]).is_some() {
                // SAFETY: the driver has just written the flags there, unless it is NULL.
                unsafe { change(words[3], |flags: u64| flags & !CL_QUEUE_PROFILING_ENABLE) };
            }
            returned
        }
        clGetCommandQueueInfo if query == CL_QUEUE_PROPERTIES_ARRAY => {
            let original = || original_list(call, words[0], asked(words[0])?);
            match call.thread.process.guard(original).flatten() {
                Some(list) => answer_with(words, &list),
                None => next(words),
            }
        }
        id if id.queried().is_some() && is_reference_count(query) => {
            guarded(call.thread, || {
                queues.collect(writer, EventsToCollect::Everything)
            });
            let returned = next(words);
            if returned as i32 == 0 && id == clGetEventInfo && queues.holds(words[0]) {
                // SAFETY: the driver has just written the count there, unless it is NULL.
                unsafe { change(words[3], |count: u32| count.saturating_sub(1)) };
            }
            returned
        }
        _ => next(words),
    }
}

/// # Safety
/// `address` must be NULL, or that of a `T` of the program's.
unsafe fn change<T>(address: u64, change: impl FnOnce(T) -> T) {
    if address != 0 {
        let place = address as *mut T;
        // SAFETY: the caller vouches for it.
        unsafe { place.write_unaligned(change(place.read_unaligned())) };
    }
}

fn answer_with(words: &Words, list: &[u64]) -> u64 {
    let (room, destination, length) = (words[2], words[3], size_of_val(list) as u64);
    if destination != 0 && room < length {
        return CL_INVALID_VALUE.0 as u64;
    }
    // SAFETY: these are the places that the program gave to the driver, and the list fits.
    unsafe {
        change(words[4], |_: u64| length);
        if destination != 0 {
            (destination as *mut u8).copy_from(list.as_ptr().cast(), length as usize);
        }
    }
    0
}

/// None where the driver's own answer gives nothing away, or where it has none.
fn original_list(call: &CallInProgress, queue: u64, asked: OriginalProperties) -> Option<Vec<u64>> {
    let driver = call.driver();
    // SAFETY: the program is asking the same about this queue.
    let real = unsafe { driver.clGetCommandQueueInfo(Handle(queue), CL_QUEUE_PROPERTIES_ARRAY) };
    let real = real.words().ok()?;
    let flags = real.get(flags_in(&real)?)? & !CL_QUEUE_PROFILING_ENABLE;
    Some(match asked {
        OriginalProperties::List(list) => list,
        OriginalProperties::Flags if flags == 0 => Vec::new(),
        OriginalProperties::Flags => vec![CL_QUEUE_PROPERTIES.into(), flags, 0],
    })
}

/// The index of the flags in a property list.
fn flags_in(list: &[u64]) -> Option<usize> {
    let mut pairs = list.chunks_exact(2);
    Some(pairs.position(|pair| pair[0] == u64::from(CL_QUEUE_PROPERTIES))? * 2 + 1)
}

/// None if it cannot be read to its end.
fn read_list(call: &CallInProgress, start: u64) -> Option<Vec<u64>> {
    if start == 0 {
        return Some(Vec::new());
    }
    let offsets = (0..items::properties_length(call.thread, start)).step_by(8);
    let list: Option<Vec<_>> = offsets.map(|it| call.thread.word(start + it)).collect();
    list.filter(|it| it.last() == Some(&0))
}

fn create(call: &CallInProgress, writer: &ThreadRecorder, words: &Words, next: Next) -> u64 {
    let (mut passed, mut list) = (*words, Vec::new());
    let (asked, flags) = if call.id == CallId::clCreateCommandQueue {
        passed[2] |= CL_QUEUE_PROFILING_ENABLE;
        (OriginalProperties::Flags, words[2])
    } else {
        let Some(original) = read_list(call, words[2]) else {
            return next(words);
        };
        list.extend(original.split_last().map_or(&[][..], |(_, pairs)| pairs));
        let index = flags_in(&list).unwrap_or_else(|| {
            list.extend([CL_QUEUE_PROPERTIES.into(), 0]);
            list.len() - 1
        });
        let flags = list[index];
        list[index] |= CL_QUEUE_PROFILING_ENABLE;
        list.push(0);
        passed[2] = list.as_ptr() as u64;
        (OriginalProperties::List(original), flags)
    };
    let mut hides = flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE) == 0;
    let mut queue = next(if hides { &passed } else { words });
    let status = outcome_of(call.id, words, queue).status;
    if hides && matches!(status, Some(CL_INVALID_QUEUE_PROPERTIES | CL_INVALID_VALUE)) {
        (queue, hides) = (next(words), false);
    }
    if queue != 0 {
        let is_nvidias = os::keeping_errno(|| is_nvidias(call, words[1]));
        let is_sampled = match writer.recorder.settings.timing {
            Timing::ByDevice => is_nvidias,
            timing => timing == Timing::Sampled,
        };
        writer.recorder.queues.add(queue, |it| {
            it.is_sampled = is_sampled;
            it.switch = (is_sampled && is_nvidias && hides).then_some(true);
            it.route = call.route;
            it.profiles = hides || flags & CL_QUEUE_PROFILING_ENABLE != 0;
            it.in_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
            it.asked = hides.then_some(asked);
            it.references = 1;
        });
    }
    queue
}

/// Once the program has set or cleared profiling itself, the queue is as it believes.
fn set_property(queues: &TimedQueues, words: &Words, next: Next) -> u64 {
    let returned = next(words);
    let (flags, enables) = (words[1], words[2] as u32 != 0);
    if returned as i32 == 0 {
        queues.with(words[0], |queue| {
            if queue.asked.is_some() {
                // SAFETY: the driver has just written the old flags there, unless it is NULL.
                unsafe { change(words[3], |old: u64| old & !CL_QUEUE_PROFILING_ENABLE) };
            }
            if flags & CL_QUEUE_PROFILING_ENABLE != 0 {
                (queue.asked, queue.switch, queue.profiles) = (None, None, enables);
            }
            queue.in_order &= flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        });
    }
    returned
}

fn is_nvidias(call: &CallInProgress, device: u64) -> bool {
    const NVIDIA: u32 = 0x10de;
    let driver = call.driver();
    // SAFETY: the driver has just made a queue on this device.
    let vendor = unsafe { driver.clGetDeviceInfo(Handle(device), CL_DEVICE_VENDOR_ID) };
    vendor.number() == Ok(NVIDIA)
}

/// On NVIDIA's driver, a queue that profiles makes each transfer and each event take 6 microseconds
/// longer. That driver still has the call of OpenCL 1.0 that turns it off and on.
#[cold]
pub fn switch(call: &CallInProgress, queues: &TimedQueues, queue: u64, is_on: bool) {
    let (driver, flags) = (call.driver(), CL_QUEUE_PROFILING_ENABLE);
    // SAFETY: the model has the queue as live.
    let set =
        || unsafe { driver.clSetCommandQueueProperty(Handle(queue), flags, is_on, Address::NULL) };
    let is_live = call.live_context(Kind::Queue, queue).is_some();
    let state = (is_live && os::keeping_errno(set).is_ok()).then_some(is_on);
    queues.with(queue, |it| it.switch = it.switch.and(state));
}
