//! The program's own memory, and SVM, for as long as commands need it.
//!
//! A command is in flight until the program may have seen it end. Memory is compared with its
//! fingerprint as a wait begins and not as it ends, since by then another thread may know of the end
//! and reuse the memory.
//!
//! Two exceptions to the model's rule on locks. Memory is read under the lock of its record, which
//! holds back a `free` in another thread. And a backing's lock is taken under that of their index, and
//! over that of the list of those due for a look.

mod backings;
mod early_use;
mod overflow;
mod reuse;
mod svm;
mod transfers;

pub use overflow::check_image_creation;
pub use svm::{check_parameter as check_freed_parameter, was_freed_svm};

use super::accesses::Enqueued;
use crate::host::Frame;
use crate::state::backing::Loss;
use crate::state::call;
use crate::state::objects::{Event, MemoryAccess, Target};
use crate::state::region::{Fingerprint, Range, Region};
use crate::{Check, Fault, Host, Model, Outcome, Release, Site, SkippedCheck, StackId};
use clwhy_api::param::Meaning;
use clwhy_api::status::CL_SUCCESS;
use clwhy_api::{Address, Call, CallId, Effect, Handle, Kind};
use std::cell::LazyCell;
use std::sync::atomic::Ordering::Relaxed;

/// Faults of earlier calls, each with the call to change.
type EarlierFaults = Vec<(Site, Fault)>;

fn collect(found: &mut EarlierFaults, checked: Result<(), (Site, impl Into<Fault>)>) {
    found.extend(checked.err().map(|(site, fault)| (site, fault.into())));
}

/// The program is about to give these addresses up. `stack` is asked only if they matter, and
/// answers None for a release by the driver or in its callback, which know what has ended.
pub fn release_host_memory(
    model: &Model,
    range: Range,
    by: Release,
    stack: impl FnOnce() -> Option<StackId>,
) -> EarlierFaults {
    let (memory, mut found) = (&model.host_memory, EarlierFaults::new());
    let loss = LazyCell::new(|| stack().map(|stack| Loss::Released(by, stack)));
    let loss = || loss.filter(|_| model.sees_order());
    memory.deliveries.release(&range);
    memory.svm.release(&range);
    transfers::release(memory, &range, &loss, &mut found);
    backings::release(memory, &range, &loss, &mut found);
    found
}

/// Whether the function whose frame held `address` has returned: its return address is gone.
fn has_returned(host: &dyn Host, address: Address, frame: Frame) -> bool {
    host.frame_holding(address) != Some(frame)
        && !(host.is_mapped(frame.slot) && host.word(frame.slot) == Some(frame.return_address))
}

/// These calls have been accepted, and the faults explain nothing about the call in progress.
#[cold]
fn report(check: &Check, found: EarlierFaults) {
    for (site, fault) in found.into_iter().filter(|_| check.model.sees_order()) {
        check.raise_answered(site, fault, Some(CL_SUCCESS));
    }
}

/// The event whose end this call may make known without waiting for it.
fn polled<'a>(check: &'a Check) -> Option<&'a Event> {
    let polls = match check.id {
        CallId::clGetEventInfo | CallId::clGetEventProfilingInfo => {
            call::tells_of_end(check.words[1] as u32)
        }
        id => id == CallId::clSetEventCallback,
    };
    let event = check.subject().filter(|_| polls)?;
    Some(event.typed::<Event>()?.detail)
}

/// A later finding may point to this call. Its line in a script is known only now, and takes the
/// interpreter's lock, so no other may be held.
fn capture_script_line(check: &Check) {
    check.host.stack_with_script();
}

/// Before the driver sees a call.
#[inline]
pub fn before(check: &Check, accesses: &[MemoryAccess]) {
    early_use::before_call(check);
    let touches_none = match check.id {
        CallId::clEnqueueNDRangeKernel => !check.model.host_memory.concerns_kernels(),
        id => {
            id == CallId::clFlush || matches!(id.spec().effect, Effect::Retains | Effect::Releases)
        }
    };
    if !touches_none {
        examine(check, accesses);
    }
}

#[inline(never)]
fn examine(check: &Check, accesses: &[MemoryAccess]) {
    let (memory, mut found) = (&check.model.host_memory, EarlierFaults::new());
    match check.id.spec().position(Meaning::EventOut) {
        Some(_) => before_command(check, accesses, &mut found),
        None => {
            overflow::raise(check, overflow::arguments(check));
            match check.call_in_line() {
                Call::clSVMFree(call) => svm::free(check, call.svm_pointer, &mut found),
                Call::clMemBlockingFreeINTEL(call) => svm::free_after_waiting(check, call.ptr),
                Call::clSetMemObjectDestructorCallback(_)
                | Call::clSetContextDestructorCallback(_) => {
                    memory.destructors_exist.store(true, Relaxed)
                }
                _ => {}
            }
        }
    }
    if memory.backings.exist() && check.blocks() {
        backings::before_wait(check, &mut found);
    }
    if memory.transfers.exist() {
        if check.blocks() {
            capture_script_line(check);
            transfers::before_wait(check, &mut found);
        } else if let Some(event) = polled(check) {
            transfers::before_poll(check, &event.clock, &mut found);
        }
    }
    if !found.is_empty() {
        report(check, found);
    }
}

#[inline]
fn before_command(check: &Check, accesses: &[MemoryAccess], found: &mut EarlierFaults) {
    let memory = &check.model.host_memory;
    let kernel = check.kernel();
    if kernel.is_some() && !memory.concerns_kernels() {
        return;
    }
    svm::before_command(check, accesses, kernel);
    overflow::raise(check, overflow::transfer(check, accesses));
    let is_on_host = |access: &MemoryAccess| matches!(access.target, Target::Host(_));
    if !check.blocks() && accesses.iter().any(is_on_host) {
        capture_script_line(check);
    }
    transfers::before_command(check, accesses, found);
    backings::before_command(check, accesses, kernel, found);
}

#[inline]
pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    if check.id != CallId::clEnqueueNDRangeKernel
        || check.model.host_memory.follows_launch(enqueued.accesses)
    {
        follow(check, enqueued);
    }
}

#[inline(never)]
fn follow(check: &Check, enqueued: &Enqueued) {
    transfers::enqueued(check, enqueued);
    backings::enqueued(check, enqueued);
    svm::enqueued(check, enqueued);
    early_use::enqueued(check, enqueued);
}

/// Once the model is up to date with the driver's answer.
#[inline]
pub fn after(check: &Check, outcome: Outcome) {
    let memory = &check.model.host_memory;
    let refused = outcome.is_refusal(check.id);
    if check.blocks() && refused {
        // A wait that fails is over too, and which commands it ended is not known.
        check.awaited().suppose_end();
    }
    if memory.transfers.exist() && (check.blocks() || polled(check).is_some()) {
        memory.transfers.forget_the_ended();
    }
    early_use::after_call(check);
    if refused {
        return;
    }
    if check.id.spec().effect == Effect::Creates(Kind::Mem) {
        backings::created(check, Handle(outcome.returned));
    }
    match check.id.core() {
        _ if check.id.spec().effect == Effect::Pointer => {
            svm::allocated(check, Address(outcome.returned))
        }
        CallId::clSetKernelArgSVMPointer => {
            svm::named(check, Address(check.words[2]), reuse::Use::OnDevice)
        }
        CallId::clSetKernelExecInfo => svm::listed(check, check.words.into()),
        _ => {}
    }
}

fn fingerprint(check: &Check, region: &Region, is_there: bool) -> Option<Fingerprint> {
    let taken = region.fingerprint(check.host, &check.model.host_memory.allowance, is_there)?;
    if !taken.whole {
        check.host.note_skipped(SkippedCheck::LargeSources);
    }
    Some(taken)
}
