//! The calls that make padded buffers or could give them away.

use super::PaddedView;
use crate::runtime::Next;
use crate::stages::sanitizer::Stage;
use crate::stages::sanitizer::host_block::zeros;
use clwhy_api::CallId::clCreateBuffer;
use clwhy_api::queries::{CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_REFERENCE_COUNT};
use clwhy_api::{Address, Handle};
use clwhy_model::{in_kernel, lock};
use std::sync::atomic::Ordering::Relaxed;

/// Where the driver would refuse, or might, it gets the program's own call to answer.
pub fn create(stage: Stage, next: Next) -> u64 {
    let padded = stage.try_to(|it| {
        let [flags, size, from, status] = match *it.words {
            [_, flags, size, from, status, ..] if it.call.id == clCreateBuffer => {
                [flags, size, from, status]
            }
            [_, 0, flags, size, from, status, ..] => [flags, size, from, status],
            _ => return None,
        };
        let padding = it.context.padding().filter(|_| !it.check.found_error())?;
        let needs_guards = || {
            it.context.has_run_unchecked.load(Relaxed)
                || in_kernel::some_program_lacks_a_source(it.check)
        };
        if !padding.in_host_memory && !needs_guards() {
            return None;
        }
        let buffer = padding.create(it.driver(), flags, size, from)?;
        let handle = buffer.padded.window;
        // SAFETY: the hook has seen to it that there is an `errcode_ret`.
        unsafe { (status as *mut i32).write(0) };
        let _stale = lock(&it.sanitizer.buffers).insert(handle, buffer);
        Some(handle.0)
    });
    padded.unwrap_or_else(|| next(stage.words))
}

pub fn divide(stage: Stage, next: Next) -> u64 {
    let (buffers, driver) = (&stage.sanitizer.buffers, stage.driver());
    let Some((padded, whole, region)) = stage.try_to(|it| {
        let buffer = Handle(it.words[0]);
        let padded = view_of(it, buffer)?.padded;
        let region = Vec::from_iter(it.words_at(it.words[3], 2)).try_into().ok();
        let whole = padded.divisible(buffer);
        let region = region.map(|region| padded.within_whole(region));
        Some((padded, whole, region))
    }) else {
        return next(stage.words);
    };
    let mut words = *stage.words;
    if let Some(whole) = whole {
        words[0] = whole.0;
        words[3] = region.as_ref().map_or(words[3], |it| Address::of(it).0);
    }
    let made = next(&words);
    stage.try_to(|_| {
        let part = (made != 0).then(|| padded.part(driver, whole.is_some()))?;
        lock(buffers).insert(Handle(made), part)
    });
    made
}

/// NVIDIA's driver crashes on a sub-buffer that has been migrated, or whose parent has. With one
/// device a migration is only a hint, so a buffer of ours makes it in place of each window.
pub fn migrate(stage: Stage, next: Next) -> u64 {
    let replaced = stage.try_to(|it| {
        if it.check.found_error() {
            return None;
        }
        let is_window = |&memory: &Handle| {
            view_of(it, memory).is_some_and(|it| it.padded.divisible(memory).is_some())
        };
        let listed = it.words_at(it.words[2], it.words[1] as u32);
        let mut listed: Vec<_> = listed.map(Handle).collect();
        if !listed.iter().any(is_window) {
            return None;
        }
        listed.retain(|memory| !is_window(memory));
        let substitute = zeros(it.driver(), 1)?;
        listed.push(substitute.handle);
        Some((listed, substitute))
    });
    let mut words = *stage.words;
    if let Some((listed, _)) = &replaced {
        [words[1], words[2]] = clwhy_api::counted(listed);
    }
    next(&words)
}

/// An image of a buffer inherits that buffer's flags.
pub fn note_view(stage: Stage, made: Handle) {
    let (buffers, driver) = (&stage.sanitizer.buffers, stage.driver());
    let parent = driver.memory_number(made, CL_MEM_ASSOCIATED_MEMOBJECT);
    if let Some(parent) = parent.and_then(|it| view_of(stage, Handle(it))) {
        let _stale = lock(buffers).insert(made, parent.padded.part(driver, false));
    }
}

fn view_of(stage: Stage, memory: Handle) -> Option<PaddedView> {
    lock(&stage.sanitizer.buffers).get(&memory).cloned()
}

pub fn correct_answer(stage: Stage) {
    let (memory, name) = (Handle(stage.words[0]), stage.words[1] as u32);
    let (buffers, driver) = (&stage.sanitizer.buffers, stage.driver());
    let Some(buffer) = view_of(stage, memory) else {
        return;
    };
    if name != CL_MEM_REFERENCE_COUNT {
        stage.correct_answer(|answer| buffer.correct(driver, memory, name, answer));
    } else if buffer.padded.counts_its_parts(driver) == Some(false) {
        // Its sub-buffers have retained it, which shows only where the driver's own would not.
        let is_part = |it: &&PaddedView| it.parent == Some(memory);
        let parts = lock(buffers).values().filter(is_part).count();
        stage.correct_answer(|count| count.checked_sub(parts as u64));
    }
}
