//! Which bytes of each buffer, image and SVM block have been written.
//!
//! Transfers say what they write. A launch does not, so the memory only remembers the kernel
//! arguments that it was given to, and a read of it is a deferred check that their source settles.
//! Wherever a write could go unseen, the memory counts as written.

mod launch;
mod transfer;
mod window;

pub use launch::{follow_launch, hash_values, is_curious};
pub use window::ContentsWindow;

use super::accesses::Enqueued;
use crate::rules::memory::memory_flags::{DEVICE_ACCESS, HOST_ACCESS};
use crate::state::contents::Contents;
use crate::state::objects::{AccessKind, Memory, MemoryAccess, Object, Target};
use crate::{Check, Model, lock};
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Call, CallId};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[inline]
pub fn follow(check: &Check, enqueued: &Enqueued) {
    match enqueued.kernel {
        Some(kernel) => launch::follow_launch(check, enqueued, kernel),
        None => follow_transfer(check, enqueued),
    }
}

fn follow_transfer(check: &Check, enqueued: &Enqueued) {
    if transfer::hands_to_host(enqueued.accesses) {
        launch::release_held(check);
    }
    note_width(check, enqueued.accesses);
    for access in enqueued.accesses {
        let Some(window) = ContentsWindow::of(check, &access.target) else {
            continue;
        };
        let runs = window.runs(access.extent);
        // Programs map pinned memory with any flags, and go on to use the pointer as they like.
        let is_pinned = window
            .memory
            .is_some_and(|it| it.flags & CL_MEM_ALLOC_HOST_PTR != 0);
        let (reads, writes) = match access.kind {
            AccessKind::Read => (true, false),
            AccessKind::Map(CL_MAP_READ) => (true, is_pinned),
            AccessKind::Unmap(_) => (false, false),
            _ => (false, true),
        };
        // The program may yet write it before it lets the command start.
        if reads && !enqueued.command.awaits_user_event() {
            transfer::read(check, enqueued, access, &window, &runs, writes);
        }
        if writes {
            window.contents.write(&runs.ranges, enqueued.command.site);
        }
    }
}

/// The last touch of a transfer is its destination.
fn note_width(check: &Check, accesses: &[MemoryAccess]) -> Option<()> {
    let Target::Memory(object) = &accesses.last()?.target else {
        return None;
    };
    let memory = object.typed::<Memory>()?;
    memory.width.take();
    let Call::clEnqueueWriteBuffer(call) = check.call_in_line() else {
        return None;
    };
    (memory.buffer_size() == Some(call.size))
        .then(|| memory.width.note(check.memory(), call.ptr, call.size))
}

/// The ranges of the target's whole storage that commands other than launches have written. None
/// if that may be all of it.
pub fn written_by_host(check: &Check, target: &Target) -> Option<Vec<std::ops::Range<u64>>> {
    let window = ContentsWindow::of(check, target)?;
    Some(window.contents.history().written.all().to_vec())
}

/// Begins to follow a block that an accepted call has made, or gives up on SVM where the call has
/// opened another way into it.
pub fn after_success(check: &Check, returned: u64) -> Option<()> {
    let follow = |size| {
        let contents = fresh(check.model, size).into();
        check.context()?.svm.follow(Address(returned), contents)
    };
    match check.call_in_line() {
        Call::clSVMAlloc(it) if it.flags & !DEVICE_ACCESS == 0 => follow(it.size),
        Call::clDeviceMemAllocINTEL(it) if is_empty(check, it.properties) => follow(it.size),
        Call::clSetKernelExecInfo(_) => {
            let context = check.context()?;
            context.contents.reaches_svm_unseen.store(true, Relaxed);
            Some(())
        }
        _ => None,
    }
}

fn is_empty(check: &Check, properties: Address) -> bool {
    check.memory().properties(properties).next().is_none()
}

#[inline]
pub fn fresh(model: &Model, size: u64) -> Contents {
    Contents::new(size, model.unseen_writes.load(Relaxed))
}

/// The flags and the host pointer of a call that creates a buffer or an image.
#[inline]
fn origin(check: &Check) -> Option<(u64, Address)> {
    use Call::*;
    /// Stands for the flags of memory with properties, which may import it or export it.
    const FOREIGN: u64 = u64::MAX;
    let unless_foreign = |properties, flags| match is_empty(check, properties) {
        true => flags,
        false => FOREIGN,
    };
    Some(match check.call_in_line() {
        clCreateBuffer(it) => (it.flags, it.host_ptr),
        clCreateImage(it) => (it.flags, it.host_ptr),
        clCreateImage2D(it) => (it.flags, it.host_ptr),
        clCreateImage3D(it) => (it.flags, it.host_ptr),
        clCreateBufferWithProperties(it) => (unless_foreign(it.properties, it.flags), it.host_ptr),
        clCreateImageWithProperties(it) => (unless_foreign(it.properties, it.flags), it.host_ptr),
        _ => return None,
    })
}

/// Begins to follow new memory, or gives up on the memory that it opens another way into.
#[inline]
pub fn created(check: &Check, memory: &mut Memory, parent: Option<&Arc<Object>>) -> Option<()> {
    const PLAIN: u64 =
        DEVICE_ACCESS | HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR | CL_MEM_KERNEL_READ_AND_WRITE;
    let (flags, host_ptr) = origin(check)?;
    if !host_ptr.is_null() {
        if let Some(size) = memory
            .buffer_size()
            .filter(|_| flags & CL_MEM_COPY_HOST_PTR != 0)
        {
            memory.width.note(check.memory(), host_ptr, size);
        }
        let svm = &check.context()?.detail.svm;
        let shared = svm
            .containing(host_ptr)
            .filter(|_| flags & CL_MEM_COPY_HOST_PTR == 0)?;
        return svm.contents(shared.start).map(|it| it.settle());
    }
    if let Some(parent) = parent {
        // An image of a buffer, or of another image.
        let storage = parent.typed::<Memory>()?.storage().0.typed::<Memory>()?;
        return storage.contents.as_ref().map(Contents::settle);
    }
    let pixels = || {
        let image = memory.image().filter(|it| !it.mipmapped)?;
        image.extent.into_iter().try_fold(1, u64::checked_mul)
    };
    let size = memory
        .buffer_size()
        .or_else(pixels)
        .filter(|_| flags & !PLAIN == 0)?;
    memory.contents = Some(fresh(check.model, size));
    Some(())
}

/// What a refused command has left unwritten follows from that failure, and is no news.
pub fn after_refusal(check: &Check) {
    let is_command =
        check.id.spec().position(Meaning::EventOut).is_some() || check.id.recorded().is_some();
    if is_command
        || matches!(
            check.id.core(),
            CallId::clSetKernelArg | CallId::clSetKernelArgSVMPointer
        )
    {
        check.model.unseen_writes.fetch_add(1, Relaxed);
    }
}

fn is_timed(check: &Check) -> bool {
    let flags = check.queue().and_then(|queue| *lock(&queue.flags));
    flags.is_some_and(|flags| flags & CL_QUEUE_PROFILING_ENABLE != 0)
}
