//! Stands between the program and the driver while another device is rehearsed.

use crate::runtime::{CallInProgress, Next, Refuser, attempt, consult, outcome_of, refuse};
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Functions, Handle, Status, Words};
use clwhy_channel::Message;
use clwhy_model::rehearsal::{self, Commitment};
use clwhy_model::{Check, Rehearsal};

/// The queries whose answers may change.
pub fn needed_calls(rehearsal: &Rehearsal) -> &'static [CallId] {
    match rehearsal.device {
        Some(_) => &rehearsal::ANSWERED,
        None => &[],
    }
}

pub fn perform(call: &CallInProgress, check: &Check, words: &Words, next: Next) -> u64 {
    if let Some(status) = consult(call, || rehearsal::refusal(check)) {
        call.refuser.set(Refuser::Rehearsal);
        return refuse(call.id, words, status);
    }
    if let Some(answer) = consult(call, || rehearsal::answer(check)) {
        tell_shortfalls(call, check, Handle::NULL);
        return give(call, words, &answer);
    }
    let ask = |words: &Words| outcome_of(call.id, words, next(words));
    let (group, mut passed) = (consult(call, || rehearsal::local_size(check)), *words);
    if let Some((position, sizes)) = &group {
        passed[*position] = sizes.as_ptr() as u64;
    }
    let source = consult(call, || rehearsal::source(check));
    let strings = source.as_ref().map(|it| ([it.as_ptr()], [it.len()]));
    if let Some((strings, lengths)) = &strings {
        passed[1..4].copy_from_slice(&[1, strings.as_ptr() as u64, lengths.as_ptr() as u64]);
    }
    let build = consult(call, || rehearsal::build(check));
    if let Some(build) = &build {
        passed[3] = build.options.as_ptr() as u64;
    }
    let mut outcome = ask(&passed);
    if outcome.status == Some(CL_DEVICE_NOT_FOUND)
        && let Some(wider) = consult(call, || rehearsal::wider_search(check))
    {
        outcome = ask(&wider);
    }
    if outcome.is_refusal(call.id) {
        call.refuser.set(match build {
            Some(it) if it.is_refused => Refuser::Rehearsal,
            _ => Refuser::Driver,
        });
        return outcome.returned;
    }

    let new = Handle(outcome.returned);
    if let Some(status) = consult(call, || commit(call, rehearsal::commitment(check)?, new)) {
        call.refuser.set(Refuser::Driver);
        return refuse(call.id, words, status);
    }
    if let Some((destination, group)) = consult(call, || rehearsal::suggested_group(check)) {
        // SAFETY: the driver has just written as many sizes there.
        unsafe { (destination.0 as *mut u8).copy_from(group.as_ptr(), group.len()) };
    }
    tell_shortfalls(call, check, new);
    outcome.returned
}

fn tell_shortfalls(call: &CallInProgress, check: &Check, new: Handle) {
    attempt(call, || {
        for shortfall in rehearsal::shortfalls(check, new) {
            (call.thread.process.link).send(|| Message::Shortfall(shortfall));
        }
    });
}

/// Answers a query in the driver's place, since the answer's length may differ from the driver's.
fn give(call: &CallInProgress, words: &Words, answer: &[u8]) -> u64 {
    let &[.., room, destination, size] = &words[..call.id.spec().params.len()] else {
        unreachable!("a query ends in these three");
    };
    if destination != 0 && room < answer.len() as u64 {
        call.refuser.set(Refuser::Rehearsal);
        return refuse(call.id, words, CL_INVALID_VALUE);
    }
    // SAFETY: the program has passed these to be written, the first with `room` bytes.
    unsafe {
        if destination != 0 {
            (destination as *mut u8).copy_from(answer.as_ptr(), answer.len());
        }
        if size != 0 {
            (size as *mut usize).write_unaligned(answer.len());
        }
    }
    CL_SUCCESS.0 as u64
}

/// Makes the driver allocate new memory. If it cannot, releases that and returns the driver's status.
///
/// The first byte or pixel is copied out and back, on a queue of the probe's own. Unlike a migration
/// this is a write, which no driver can take for a hint, and unlike a write it needs no host access
/// and keeps the contents.
fn commit(call: &CallInProgress, it: Commitment, memory: Handle) -> Option<Status> {
    const LARGEST_PIXEL: u64 = 16;
    let (cl, none) = (call.driver(), Address::NULL);
    let (origin, pixel) = (Address::of(&[0u64; 3]), Address::of(&[1u64; 3]));
    // SAFETY: the driver has just made the memory in this context, which has this device. Each
    // object is used only if it was made, and released once.
    unsafe {
        let queue = cl.clCreateCommandQueue(it.context, it.device, 0).ok()?;
        let copy_through = |spare| {
            if !it.is_image {
                cl.clEnqueueCopyBuffer(queue, memory, spare, 0, 0, 1, &[], none)?;
                return cl.clEnqueueCopyBuffer(queue, spare, memory, 0, 0, 1, &[], none);
            }
            cl.clEnqueueCopyImageToBuffer(queue, memory, spare, origin, pixel, 0, &[], none)?;
            cl.clEnqueueCopyBufferToImage(queue, spare, memory, 0, origin, pixel, &[], none)
        };
        let spare = cl.clCreateBuffer(it.context, 0, LARGEST_PIXEL, none);
        let failure = spare.ok().and_then(|spare| {
            let failure = copy_through(spare).and(cl.clFinish(queue)).err();
            let _ = cl.clReleaseMemObject(spare);
            failure.map(|it| it.status)
        });
        let _ = cl.clReleaseCommandQueue(queue);
        let failure = failure.filter(|it| it.is_resource_error());
        failure.inspect(|_| _ = cl.clReleaseMemObject(memory))
    }
}
