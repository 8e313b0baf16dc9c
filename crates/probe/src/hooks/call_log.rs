//! What a thread's log needs beyond a call's words, for the last calls before a crash to be read:
//! the values behind a few pointers, and the names of new objects.

use crate::runtime::CallInProgress;
use clwhy_api::param::Meaning;
use clwhy_api::{Address, CallId, Effect, Handle, Kind, Words, args};
use clwhy_channel::shared::Entry;
use clwhy_model::host::ProgramMemory;
use clwhy_model::injection;

/// Before the driver sees the launch, which may be the last call.
#[inline(always)]
pub fn note_sizes(call: &CallInProgress, words: &Words) {
    let it = args::clEnqueueNDRangeKernel::from(words);
    for (first, sizes) in [(0, it.global_work_size), (3, it.local_work_size)] {
        for index in 0..it.work_dim.min(3) as usize {
            let size = (sizes.0 != 0).then(|| call.word(sizes.offset(8 * index as u64)));
            call.entry
                .note_value(first + index, size.flatten().unwrap_or(0));
        }
    }
}

/// For a `clSetKernelArg` that has succeeded.
#[inline(always)]
pub fn note_argument(entry: Entry, words: &[u64]) {
    // SAFETY: the driver has just copied so many bytes from there.
    let value = unsafe {
        match (words[2], words[3]) {
            (_, 0) => return,
            (8, at) => (at as *const u64).read_unaligned(),
            (4, at) => (at as *const u32).read_unaligned().into(),
            _ => return,
        }
    };
    entry.note_value(0, value);
}

#[inline(always)]
pub fn name(call: &CallInProgress, kind: Kind, handle: u64) {
    let process = call.thread.process;
    let before = process.shared.names.add(call.id, kind, handle);
    call.entry.note_made(handle, before);
    if kind == Kind::Kernel {
        let name = injection::kernel_name(&process.model, &call.thread.cache, Handle(handle));
        process
            .shared
            .names
            .name_kernel(handle, name.as_deref().unwrap_or_default());
    }
}

/// For a call that has succeeded, once the model has recorded it.
#[inline(always)]
pub fn note_results(call: &CallInProgress, id: CallId, words: &Words, returned: u64) {
    let spec = id.spec();
    let (kind, room) = match (id.core(), spec.effect) {
        (_, Effect::Creates(kind)) => return name(call, kind, returned),
        (CallId::clSetKernelArg, _) => return note_argument(call.entry, words),
        (CallId::clGetPlatformIDs, _) => (Kind::Platform, 0),
        (CallId::clGetDeviceIDs | CallId::clCreateSubDevices, _) => (Kind::Device, 2),
        (CallId::clCreateKernelsInProgram, _) => (Kind::Kernel, 1),
        _ => {
            let variable = spec.position(Meaning::EventOut).map(|it| words[it]);
            let event = variable
                .filter(|it| *it != 0)
                .and_then(|it| call.word(Address(it)));
            return event.into_iter().for_each(|it| name(call, Kind::Event, it));
        }
    };
    name_listed(call, kind, words, room);
}

fn name_listed(call: &CallInProgress, kind: Kind, words: &Words, room: usize) {
    // Each of these ends with the list's room, the list, and where the count goes.
    let mut count = [0; 4];
    if words[room + 1] != 0 && call.read(Address(words[room + 2]), &mut count) {
        let count = u32::from_ne_bytes(count).min(words[room] as u32);
        let names = &call.thread.process.shared.names;
        for handle in (call as &dyn ProgramMemory).words(Address(words[room + 1]), count.into()) {
            if kind == Kind::Kernel || names.label(kind, handle).is_none() {
                name(call, kind, handle);
            }
        }
    }
}
