//! Which bytes of each buffer, image and SVM block have been written.
//!
//! Transfers say what they write. A launch does not, so the memory only remembers the kernel
//! arguments that it was given to, and a read of it is a deferred check that their source settles.
//! Wherever a write could go unseen, the memory counts as written.

mod launch;

use super::accesses::Enqueued;
use crate::rules::contents::unwritten_read;
use crate::rules::memory::host_pointer;
use crate::rules::memory::memory_flags::{DEVICE_ACCESS, HOST_ACCESS};
use crate::state::contents::Contents;
use crate::state::objects::{AccessKind, ContentsWindow, Memory, MemoryAccess, Object, Target};
use crate::{Check, Model};
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Call, CallId};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[inline(always)]
pub fn follow(check: &Check, enqueued: &Enqueued) {
    match enqueued.kernel {
        Some(kernel) => launch::follow_launch(check, enqueued, kernel),
        None => follow_transfer(check, enqueued),
    }
}

/// None if there is nothing more to learn about the target.
#[inline]
pub fn window<'a>(check: &Check, target: &'a Target) -> Option<ContentsWindow<'a>> {
    let window = ContentsWindow::of(target, || Some(check.context()?.detail))?;
    let model = check.model;
    if window.contents.unseen_writes != model.unseen_writes.load(Relaxed) || !model.sees_writes() {
        window.contents.settle();
        return None;
    }
    Some(window)
}

fn follow_transfer(check: &Check, enqueued: &Enqueued) {
    let to_host = enqueued.accesses.iter().any(MemoryAccess::hands_to_host);
    if to_host {
        launch::release_held(check);
    }
    // The last access of a transfer is its destination.
    if let Some(memory) = enqueued.accesses.last().and_then(MemoryAccess::memory) {
        memory.width.take();
        if let Call::clEnqueueWriteBuffer(call) = check.call_in_line()
            && memory.buffer_size() == Some(call.size)
        {
            memory.width.note(check.memory(), call.ptr, call.size);
        }
    }
    for access in enqueued.accesses {
        let Some(window) = window(check, &access.target) else {
            continue;
        };
        let runs = window.runs(access.extent);
        let (reads, writes) = match access.kind {
            AccessKind::Read => (true, false),
            // Programs map pinned memory with any flags, and go on to use the pointer as they like.
            AccessKind::Map(CL_MAP_READ) => (true, window.is_pinned()),
            AccessKind::Unmap(_) => (false, false),
            _ => (false, true),
        };
        // Behind a user event, the program may yet write it before it lets the command start.
        if reads
            && !enqueued.command.awaits_user_event()
            && let Some((key, fault)) =
                unwritten_read::check(check, access, &window, &runs, to_host)
        {
            check.defer(key, fault);
        }
        if writes {
            window.contents.write(&runs.ranges, enqueued.command.site);
        }
    }
}

/// The ranges of the target's whole storage that commands other than launches have written. None
/// if that may be all of it.
pub fn written_by_host(check: &Check, target: &Target) -> Option<Vec<std::ops::Range<u64>>> {
    let window = window(check, target)?;
    Some(window.contents.history().written.all().to_vec())
}

/// Begins to follow a block that an accepted call has made, or gives up on SVM where the call has
/// opened another way into it.
pub fn after_success(check: &Check, returned: u64) {
    let size = match check.call_in_line() {
        Call::clSVMAlloc(it) if it.flags & !DEVICE_ACCESS == 0 => it.size,
        Call::clDeviceMemAllocINTEL(it) if is_empty(check, it.properties) => it.size,
        Call::clSetKernelExecInfo(_) if let Some(context) = check.context() => {
            return context.contents.reaches_svm_unseen.store(true, Relaxed);
        }
        _ => return,
    };
    if let Some(context) = check.context() {
        let contents = fresh(check.model, size);
        context.svm.follow(Address(returned), contents);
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
pub fn created(check: &Check, memory: &mut Memory, parent: Option<&Arc<Object>>) {
    const PLAIN: u64 =
        DEVICE_ACCESS | HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR | CL_MEM_KERNEL_READ_AND_WRITE;
    let Some((flags, host_ptr)) = origin(check) else {
        return;
    };
    let pixels = || {
        let image = memory.image().filter(|it| !it.mipmapped)?;
        image.extent.into_iter().try_fold(1, u64::checked_mul)
    };
    if !host_ptr.is_null() && flags & CL_MEM_COPY_HOST_PTR != 0 {
        if let Some(size) = memory
            .buffer_size()
            .filter(|_| !host_pointer::is_descriptor(memory.flags))
        {
            memory.width.note(check.memory(), host_ptr, size);
        }
    } else if !host_ptr.is_null() {
        if let Some(context) = check.context()
            && let Some(block) = context.svm.containing(host_ptr)
            && let Some(contents) = context.svm.contents(block.start)
        {
            contents.settle();
        }
    } else if let Some(parent) = parent {
        // An image of a buffer, or of another image.
        if let Some(parent) = parent.typed::<Memory>()
            && let Some(storage) = parent.storage().0.typed::<Memory>()
            && let Some(contents) = &storage.contents
        {
            contents.settle();
        }
    } else if flags & !PLAIN == 0 {
        let size = memory.buffer_size().or_else(pixels);
        memory.contents = size.map(|size| fresh(check.model, size));
    }
}

/// What a refused command has left unwritten follows from that failure, and is no news.
pub fn after_refusal(check: &Check) {
    use CallId::*;
    let is_command =
        check.id.spec().position(Meaning::EventOut).is_some() || check.id.recorded().is_some();
    if is_command || matches!(check.id.core(), clSetKernelArg | clSetKernelArgSVMPointer) {
        check.model.unseen_writes.fetch_add(1, Relaxed);
    }
}
