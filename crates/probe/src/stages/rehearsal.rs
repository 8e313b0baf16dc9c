//! Stands between the program and the driver while another device is rehearsed.

use crate::os;
use crate::runtime::{CallInProgress, Next, Refuser, consult, outcome_of, refuse};
use clwhy_api::status::*;
use clwhy_api::{CallId, Handle, Status, Words};
use clwhy_model::rehearsal;
use clwhy_model::rehearsal::Commitment;
use clwhy_model::{Check, FindingId, Rehearsal};

/// Makes the queries whose answers may change come to [`perform`].
pub fn prepare(rehearsal: &Rehearsal) {
    if rehearsal.device.is_some() {
        os::bar_the_short_way(CallId::clGetDeviceInfo);
        os::bar_the_short_way(CallId::clGetKernelWorkGroupInfo);
    }
}

pub fn perform(call: &CallInProgress, check: &Check, words: &Words, next: Next) -> u64 {
    if let Some(status) = consult(call, || rehearsal::refusal(check)) {
        call.refuser.set(Refuser::Rehearsal);
        return refuse(call.id, words, status);
    }
    let ask = |words: &Words| outcome_of(call.id, words, next(words));
    let (group, mut passed) = (consult(call, || rehearsal::local_size(check)), *words);
    if let Some((position, sizes)) = &group {
        passed[*position] = sizes.as_ptr() as u64;
    }
    let mut outcome = ask(&passed);
    if outcome.status == Some(CL_DEVICE_NOT_FOUND)
        && let Some(wider) = consult(call, || rehearsal::wider_search(check))
    {
        outcome = ask(&wider);
    }
    if outcome.is_refusal(call.id) {
        call.refuser.set(Refuser::Driver);
        return outcome.returned;
    }

    let new = Handle(outcome.returned);
    if let Some(status) = consult(call, || commit(call, rehearsal::commitment(check)?, new)) {
        call.refuser.set(Refuser::Driver);
        return refuse(call.id, words, status);
    }
    if let Some((destination, answer)) = consult(call, || rehearsal::answer(check)) {
        // SAFETY: the driver has just written an answer of this length there.
        unsafe { (destination.0 as *mut u8).copy_from(answer.as_ptr(), answer.len()) };
    }
    consult(call, || {
        let link = &call.thread.process.link;
        rehearsal::shortfalls(check, new)
            .into_iter()
            .for_each(|it| link.note_shortfall(it));
        Some(())
    });
    outcome.returned
}

/// Says whose limit a refused call has met.
pub fn remark(call: &CallInProgress, id: FindingId, status: Option<Status>) {
    const REAL: &str = "this refusal is the real driver's, and no part of the rehearsal";
    let link = &call.thread.process.link;
    let Some(device) = &link.settings.rehearsal.device else {
        return;
    };
    let is_limit = |it: Status| {
        it.is_resource_error()
            || matches!(
                it,
                CL_INVALID_BUFFER_SIZE
                    | CL_INVALID_IMAGE_SIZE
                    | CL_INVALID_WORK_ITEM_SIZE
                    | CL_INVALID_WORK_GROUP_SIZE
            )
    };
    match call.refuser.get() {
        Refuser::Rehearsal => link.remark(id, || device.remark()),
        Refuser::Driver if status.is_some_and(is_limit) => link.remark(id, || REAL.into()),
        _ => {}
    }
}

/// Makes the driver allocate new memory. If it cannot, releases that and returns the driver's status.
///
/// The first byte or pixel is copied out and back, on a queue of the probe's own. Unlike a migration
/// this is a write, which no driver can take for a hint, and unlike a write it needs no host access
/// and keeps the contents.
fn commit(call: &CallInProgress, it: Commitment, memory: Handle) -> Option<Status> {
    use CallId::*;
    const LARGEST_PIXEL: u64 = 16;
    let (context, memory) = (it.context.0, memory.0);
    let (origin, region) = ([0u64; 3], [1u64; 3]);
    let (origin, region) = (origin.as_ptr() as u64, region.as_ptr() as u64);
    // SAFETY: the driver has just made the memory in this context, which has this device. The origin
    // and the region outlive their calls, and each object is used only if it was made, and released once.
    let invoke = |id, arguments: &[u64]| unsafe { call.invoke(id, arguments) };
    let make = |id, arguments: &[u64]| invoke(id, arguments).filter(|handle| *handle != 0);

    let queue = make(clCreateCommandQueue, &[context, it.device.0])?;
    let failure = make(clCreateBuffer, &[context, 0, LARGEST_PIXEL]).and_then(|spare| {
        let steps: [(CallId, &[u64]); 3] = match it.is_image {
            true => [
                (
                    clEnqueueCopyImageToBuffer,
                    &[queue, memory, spare, origin, region],
                ),
                (
                    clEnqueueCopyBufferToImage,
                    &[queue, spare, memory, 0, origin, region],
                ),
                (clFinish, &[queue]),
            ],
            false => [
                (clEnqueueCopyBuffer, &[queue, memory, spare, 0, 0, 1]),
                (clEnqueueCopyBuffer, &[queue, spare, memory, 0, 0, 1]),
                (clFinish, &[queue]),
            ],
        };
        let statuses = steps
            .into_iter()
            .filter_map(|(id, words)| invoke(id, words));
        let failure = statuses
            .map(|it| Status(it as i32))
            .find(|it| !it.is_success());
        if failure.is_some() {
            invoke(clFinish, &[queue]);
        }
        invoke(clReleaseMemObject, &[spare]);
        failure
    });
    invoke(clReleaseCommandQueue, &[queue]);
    let failure = failure.filter(|it| it.is_resource_error());
    failure.inspect(|_| _ = invoke(clReleaseMemObject, &[memory]))
}
