//! The calls that make padded buffers or could give them away.

use super::Stage;
use super::host_block::zeros;
use crate::runtime::Next;
use clwhy_api::CallId::{clCreateBuffer, clGetMemObjectInfo};
use clwhy_api::queries::{CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_REFERENCE_COUNT};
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
        let padding = it.scope.padding().filter(|_| !it.check.is_faulty())?;
        let needs_guards =
            || it.scope.has_run_unchecked.load(Relaxed) || it.sanitizer.programs.lack_a_source();
        (padding.in_host_memory || needs_guards()).then_some(())?;
        let buffer = padding.create(&it.scope.driver, flags, size, from)?;
        let handle = buffer.padded.window;
        // SAFETY: the hook has seen to it that there is an `errcode_ret`.
        unsafe { (status as *mut i32).write(0) };
        let _stale = lock(&it.sanitizer.buffers).insert(handle, buffer);
        Some(handle)
    });
    padded.unwrap_or_else(|| next(stage.words))
}

pub fn divide(stage: Stage, next: Next) -> u64 {
    let (buffers, driver) = (&stage.sanitizer.buffers, &stage.scope.driver);
    let Some((padded, whole, region)) = stage.try_to(|it| {
        let padded = lock(buffers).get(&it.words[0])?.padded.clone();
        let region = it.check.words_at(it.words[3], 2).try_into().ok();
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
        (!it.check.is_faulty()).then_some(())?;
        let is_window = |memory: &u64| {
            let buffers = lock(&it.sanitizer.buffers);
            buffers
                .get(memory)
                .is_some_and(|it| it.padded.divisible(*memory).is_some())
        };
        let mut listed = it.check.words_at(it.words[2], it.words[1] as u32);
        listed.iter().any(is_window).then_some(())?;
        listed.retain(|memory| !is_window(memory));
        let substitute = zeros(&it.scope.driver, 1)?;
        listed.push(substitute.handle);
        Some((listed, substitute))
    });
    let mut words = *stage.words;
    if let Some((listed, _)) = &replaced {
        [words[1], words[2]] = crate::runtime::driver::list(listed);
    }
    next(&words)
}

/// An image of a buffer inherits that buffer's flags.
pub fn note_view(stage: Stage, made: u64) -> Option<()> {
    let (buffers, driver) = (&stage.sanitizer.buffers, &stage.scope.driver);
    let question = [made, CL_MEM_ASSOCIATED_MEMOBJECT.into()];
    let parent = driver.number(clGetMemObjectInfo, &question)?;
    let padded = lock(buffers).get(&parent)?.padded.clone();
    let _stale = lock(buffers).insert(made, padded.part(driver, false));
    Some(())
}

pub fn correct_answer(stage: Stage) -> Option<()> {
    let [memory, name, ..] = *stage.words;
    let buffer = lock(&stage.sanitizer.buffers).get(&memory)?.clone();
    let driver = &stage.scope.driver;
    if name as u32 == CL_MEM_REFERENCE_COUNT {
        // Its sub-buffers have retained it, which shows only where the driver's own would not.
        (!buffer.padded.counts_its_parts(driver)?).then_some(())?;
        let buffers = lock(&stage.sanitizer.buffers);
        let parts = buffers
            .values()
            .filter(|it| it.parent == Some(memory))
            .count();
        drop(buffers);
        return stage.correct_answer(|count| count.checked_sub(parts as u64));
    }
    stage.correct_answer(|answer| buffer.correct(driver, memory, name as u32, answer))
}
