//! Performs a launch: with the kernel's twin, or else as it is and between guard bytes.

use super::outfit::{self, Outfit};
use super::reading::{Reading, Subject};
use super::shadows::Preparations;
use super::{Stage, guards};
use crate::driver::{Own, list};
use crate::passage::Next;
use clwhy_api::CallId::clRetainEvent;
use clwhy_api::param::Meaning;
use clwhy_channel::kernels::{Launched, Reach};
use clwhy_model::in_kernel::Launching;
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::{Reason, UncheckedKernel};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

pub fn perform(stage: Stage, next: Next) -> u64 {
    let Some(launching) = stage.try_to(|it| it.check.launching()) else {
        stage.scope.shadows.give_up_on_all();
        return next(stage.words);
    };
    let outfit = stage.try_to(|it| {
        it.scope.readbacks.make_room(&it.scope.driver, it.words[0]);
        Some(outfit::prepare(it, &launching))
    });
    let reason = match outfit {
        None => return next(stage.words),
        Some(Err(reason)) => reason,
        Some(Ok(outfit)) => {
            let kernel = outfit.stand_in.kernel.handle;
            match enqueue(stage, next, &launching, kernel, &outfit.preparations) {
                (returned, Some(event)) => {
                    stage.try_to(|it| follow_twin(it, launching, outfit, event));
                    return returned;
                }
                (status, None) => {
                    drop(outfit);
                    Reason::Refused(clwhy_api::Status(status as i32))
                }
            }
        }
    };
    unchecked(stage, next, launching, reason)
}

fn follow_twin(stage: Stage, launching: Launching, outfit: Outfit, event: Own) -> Option<()> {
    stage.process.board.launches.note_begun();
    tell(stage, &launching, outfit.reach());
    let in_order = launching.in_order;
    let report = outfit.conclude(stage, launching)?;
    read_later(stage, in_order, event, &[], report)
}

fn unchecked(stage: Stage, next: Next, launching: Launching, reason: Reason) -> u64 {
    let arm = |it: Stage| {
        let mut before = Preparations {
            driver: &it.scope.driver,
            launching: &launching,
            queue: it.words[0],
            events: Vec::new(),
        };
        let memory = launching.memory.iter().flatten();
        (memory.filter(|_| it.sanitizer.deep))
            .for_each(|memory| it.scope.shadows.give_up_on(memory));
        let armed = (!launching.is_faulty).then(|| guards::arm(it, &mut before));
        Some((armed.filter(|it| !it.is_empty())?, before.events))
    };
    let (armed, (returned, event)) = match stage.try_to(arm) {
        Some((armed, fills)) => (
            armed,
            enqueue(stage, next, &launching, stage.words[1], &fills),
        ),
        None => (Vec::new(), (next(stage.words), None)),
    };
    stage.try_to(|it| {
        it.is_accepted(returned).then_some(())?;
        let fault = UncheckedKernel::new(&launching.kernel, reason, armed.len());
        tell(it, &launching, Reach::Unchecked(fault.clone()));
        it.process.board.launches.note_unchecked();
        it.process
            .report_accepted(vec![(launching.site, fault.into())]);
        let (in_order, event) = (launching.in_order, event?);
        let (guards, copies) = guards::inspect(it, launching, &armed, &event)?;
        read_later(it, in_order, event, &copies, guards)
    });
    returned
}

/// A command buffer holds the program's own kernel, and runs it unseen.
pub fn note_recorded(stage: Stage) -> Option<()> {
    stage.scope.shadows.give_up_on_all();
    let (site, name) = stage.check.recorded_launch()?;
    let fault = UncheckedKernel::new(&name, Reason::CommandBuffer, 0);
    tell_of(stage, 0, &name, Reach::Unchecked(fault.clone()));
    stage.process.report_accepted(vec![(site, fault.into())]);
    Some(())
}

/// Passes the launch on with this kernel. If it is accepted, also returns a reference to its event,
/// which is the one that the program gets.
fn enqueue(
    stage: Stage,
    next: Next,
    launching: &Launching,
    kernel: u64,
    preparations: &[Own],
) -> (u64, Option<Own>) {
    let (mut words, mut event) = (*stage.words, 0u64);
    let out = stage.call.id.spec().position(Meaning::EventOut);
    let out = out.unwrap_or_default();
    let wanted = std::mem::replace(&mut words[out], &raw mut event as u64) as *mut u64;
    let waits = launching.waits.iter().map(|it| it.0);
    let waits: Vec<_> = waits
        .chain(preparations.iter().map(|it| it.handle))
        .collect();
    if !launching.in_order {
        [words[out - 2], words[out - 1]] = list(&waits);
    }
    words[1] = kernel;
    let returned = next(&words);
    if !stage.is_accepted(returned) {
        return (returned, None);
    }
    let driver = &stage.scope.driver;
    if !wanted.is_null() {
        driver.call(clRetainEvent, &[event]);
        // SAFETY: the driver would have put the event there.
        unsafe { wanted.write_unaligned(event) };
    }
    (returned, Some(driver.event(event)))
}

fn read_later(stage: Stage, in_order: bool, launch: Own, after: &[Own], it: Subject) -> Option<()> {
    let (scope, queue) = (stage.scope, stage.words[0]);
    let waits = after.iter().chain([&launch]).filter(|_| !in_order);
    let waits: Vec<_> = waits.map(|it| it.handle).collect();
    let reading = Reading::begin(&scope.driver, queue, launch, &waits, it)?;
    scope.readbacks.add(queue, in_order, reading);
    Some(())
}

fn tell(stage: Stage, launching: &Launching, reach: Reach) {
    let build = (stage.sanitizer.programs).build(launching.program.0, launching.device.0);
    let program = build.map_or(0, |it| it.identity);
    tell_of(stage, program, &launching.kernel, reach);
}

/// The summary hears once of each way in which a kernel has run.
fn tell_of(stage: Stage, program: u64, kernel: &str, reach: Reach) {
    let news = Launched {
        program,
        kernel: kernel.into(),
        reach,
    };
    if lock(&stage.sanitizer.told).insert(FxBuildHasher.hash_one(&news)) {
        stage.process.link.tell_of_launch(news);
    }
}
