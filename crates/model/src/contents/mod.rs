//! Which bytes of each buffer, image and SVM block have been written.
//!
//! Transfers say what they write. A launch does not, so the memory only remembers the kernel
//! arguments that it was given to, and a read of it is a suspicion that their source settles.
//! Wherever a write could go unseen, the memory counts as written.

mod launch;
mod ranges;
mod state;
mod transfer;
mod view;

pub use ranges::Ranges;
pub use state::Contents;

use crate::objects::Memory;
use crate::record::touches::{Access, Enqueued};
use crate::rules::memory::memory_flags::{DEVICE_ACCESS, HOST_ACCESS};
use crate::{Check, Fault, Site};
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Call, CallId, Handle};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use view::View;

#[derive(Default)]
pub struct OfContext {
    has_launched: AtomicBool,
    /// A kernel was told of SVM pointers that are none of its arguments.
    reaches_svm_unseen: AtomicBool,
    /// Suspicions of timed launches with their keys, and whether there are any.
    held: Mutex<Vec<(u64, Site, Fault)>>,
    holds: AtomicBool,
}

pub fn follow(check: &Check, enqueued: &Enqueued) {
    if let Some(kernel) = enqueued.kernel {
        return launch::follow(check, enqueued, kernel);
    }
    if transfer::hands_to_host(enqueued.touches) {
        launch::release_held(check);
    }
    for touch in enqueued.touches {
        let Some(view) = View::of(check, &touch.target) else {
            continue;
        };
        let runs = view.runs(touch.extent);
        // Programs map pinned memory with any flags, and go on to use the pointer as they like.
        let is_pinned = view
            .memory
            .is_some_and(|it| it.flags & CL_MEM_ALLOC_HOST_PTR != 0);
        let (reads, writes) = match touch.access {
            Access::Read => (true, false),
            Access::Map(CL_MAP_READ) => (true, is_pinned),
            Access::Unmap(_) => (false, false),
            _ => (false, true),
        };
        // The program may yet write it before it lets a gated command start.
        if reads && !enqueued.command.is_gated() {
            transfer::read(check, enqueued, touch, &view, &runs, writes);
        }
        if writes {
            view.contents.write(&runs.ranges, enqueued.command.site);
        }
    }
}

/// Begins to follow memory that an accepted call has made, and gives up on what the call has opened
/// another way into.
pub fn after_success(check: &Check, returned: u64) -> Option<()> {
    use Call::*;
    let is_empty = |properties: Address| check.host.properties(properties).next().is_none();
    let with_properties = |properties, flags, host_ptr| {
        let flags = if is_empty(properties) { flags } else { FOREIGN };
        memory(check, returned, flags, host_ptr)
    };
    match check.call() {
        clCreateBuffer(it) => memory(check, returned, it.flags, it.host_ptr),
        clCreateImage(it) => memory(check, returned, it.flags, it.host_ptr),
        clCreateImage2D(it) => memory(check, returned, it.flags, it.host_ptr),
        clCreateImage3D(it) => memory(check, returned, it.flags, it.host_ptr),
        clCreateBufferWithProperties(it) => with_properties(it.properties, it.flags, it.host_ptr),
        clCreateImageWithProperties(it) => with_properties(it.properties, it.flags, it.host_ptr),
        clSVMAlloc(it) if it.flags & !DEVICE_ACCESS == 0 => block(check, returned, it.size),
        clDeviceMemAllocINTEL(it) if is_empty(it.properties) => block(check, returned, it.size),
        clSetKernelExecInfo(_) => {
            check
                .context()?
                .contents
                .reaches_svm_unseen
                .store(true, Relaxed);
            Some(())
        }
        _ => None,
    }
}

/// Stands for the flags of memory with properties, which may import it or export it.
const FOREIGN: u64 = u64::MAX;

fn fresh(check: &Check, size: u64) -> std::sync::Arc<Contents> {
    Contents::new(size, check.model.refused_commands.load(Relaxed))
}

fn block(check: &Check, start: u64, size: u64) -> Option<()> {
    check
        .context()?
        .svm
        .follow(Address(start), fresh(check, size))
}

fn memory(check: &Check, handle: u64, flags: u64, host_ptr: Address) -> Option<()> {
    const PLAIN: u64 =
        DEVICE_ACCESS | HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR | CL_MEM_KERNEL_READ_AND_WRITE;
    if !host_ptr.is_null() {
        let svm = &check.context()?.detail.svm;
        let shared = svm
            .containing(host_ptr)
            .filter(|_| flags & CL_MEM_COPY_HOST_PTR == 0)?;
        return svm.contents(shared.start).map(|it| it.settle());
    }
    let object = check.model.objects.get(check.cache, Handle(handle))?;
    let memory = object.typed::<Memory>()?;
    if let Some(parent) = object.owner_as::<Memory>() {
        // An image of a buffer, or of another image.
        return parent
            .storage()
            .0
            .typed::<Memory>()?
            .contents
            .get()
            .map(|it| it.settle());
    }
    let pixels = || {
        let image = memory.image().filter(|it| !it.mipmapped)?;
        image.extent.into_iter().try_fold(1, u64::checked_mul)
    };
    let size = memory
        .buffer_size()
        .or_else(pixels)
        .filter(|_| flags & !PLAIN == 0)?;
    memory.contents.set(fresh(check, size)).ok()
}

/// What a refused command has left unwritten follows from that failure, and is no news.
pub fn after_refusal(check: &Check) {
    let is_command =
        check.id.spec().position(Meaning::EventOut).is_some() || check.id.recorded().is_some();
    if is_command
        || matches!(
            check.id.twin(),
            CallId::clSetKernelArg | CallId::clSetKernelArgSVMPointer
        )
    {
        check.model.refused_commands.fetch_add(1, Relaxed);
    }
}

fn is_timed(check: &Check) -> bool {
    let flags = check.queue().and_then(|queue| *crate::lock(&queue.flags));
    flags.is_some_and(|flags| flags & CL_QUEUE_PROFILING_ENABLE != 0)
}
