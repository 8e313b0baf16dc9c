//! The calls that make padded buffers or could give them away.

use super::PaddedView;
use crate::runtime::Next;
use crate::stages::sanitizer::Stage;
use crate::stages::sanitizer::host_block::zeros;
use clwhy_api::CallId::{clCreateBuffer, clGetMemObjectInfo};
use clwhy_api::queries::{CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_REFERENCE_COUNT};
use clwhy_model::in_kernel;
use clwhy_model::lock;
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
        let buffer = padding.create(&it.context.driver, flags, size, from)?;
        let handle = buffer.padded.window;
        // SAFETY: the hook has seen to it that there is an `errcode_ret`.
        unsafe { (status as *mut i32).write(0) };
        let _stale = lock(&it.sanitizer.buffers).insert(handle, buffer);
        Some(handle)
    });
    padded.unwrap_or_else(|| next(stage.words))
}

pub fn divide(stage: Stage, next: Next) -> u64 {
    let (buffers, driver) = (&stage.sanitizer.buffers, &stage.context.driver);
    let Some((padded, whole, region)) = stage.try_to(|it| {
        let padded = view_of(it, it.words[0])?.padded;
        let region = in_kernel::words_at(it.check, it.words[3], 2)
            .try_into()
            .ok();
        let whole = padded.divisible(it.words[0]);
        let region = region.map(|region| padded.within_whole(region));
        Some((padded, whole, region))
    }) else {
        return next(stage.words);
    };
    let mut words = *stage.words;
    if let Some(whole) = whole {
        words[0] = whole;
        words[3] = region
            .as_ref()
            .map_or(words[3], crate::runtime::driver::address);
    }
    let made = next(&words);
    stage.try_to(|_| {
        let part = (made != 0).then(|| padded.part(driver, whole.is_some()))?;
        lock(buffers).insert(made, part)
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
        let is_window = |&memory: &u64| {
            view_of(it, memory).is_some_and(|it| it.padded.divisible(memory).is_some())
        };
        let mut listed = in_kernel::words_at(it.check, it.words[2], it.words[1] as u32);
        if !listed.iter().any(is_window) {
            return None;
        }
        listed.retain(|memory| !is_window(memory));
        let substitute = zeros(&it.context.driver, 1)?;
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
pub fn note_view(stage: Stage, made: u64) {
    let (buffers, driver) = (&stage.sanitizer.buffers, &stage.context.driver);
    let question = [made, CL_MEM_ASSOCIATED_MEMOBJECT.into()];
    let parent = driver.number(clGetMemObjectInfo, &question);
    if let Some(parent) = parent.and_then(|it| view_of(stage, it)) {
        let _stale = lock(buffers).insert(made, parent.padded.part(driver, false));
    }
}

fn view_of(stage: Stage, memory: u64) -> Option<PaddedView> {
    lock(&stage.sanitizer.buffers).get(&memory).cloned()
}

pub fn correct_answer(stage: Stage) {
    let ([memory, name, ..], driver) = (*stage.words, &stage.context.driver);
    let Some(buffer) = view_of(stage, memory) else {
        return;
    };
    if name as u32 != CL_MEM_REFERENCE_COUNT {
        stage.correct_answer(|answer| buffer.correct(driver, memory, name as u32, answer));
    } else if buffer.padded.counts_its_parts(driver) == Some(false) {
        // Its sub-buffers have retained it, which shows only where the driver's own would not.
        let is_part = |it: &&PaddedView| it.parent == Some(memory);
        let parts = lock(&stage.sanitizer.buffers)
            .values()
            .filter(is_part)
            .count();
        stage.correct_answer(|count| count.checked_sub(parts as u64));
    }
}
