//! Performs a launch, in the cheapest way that checks it and gives the program its own results.
//!
//! | If | Then |
//! |---|---|
//! | Its numbers prove every check needless | The original runs |
//! | Its instrumented kernel has earned [trust](super::trust) | The instrumented kernel runs in its place |
//! | It has an instrumented kernel | The instrumented kernel runs on copies, [beside](super::beside) the original |
//! | It has none | The original runs between guard bytes |

use super::description::Description;
use super::outfit::Outfit;
use super::preparations::Preparations;
use super::reading::{Reading, Subject};
use super::trust::Way;
use super::{Stage, beside, guards};
use crate::runtime::Next;
use crate::runtime::driver::{Own, list};
use clwhy_api::CallId::clRetainEvent;
use clwhy_api::param::Meaning;
use clwhy_launch::instrumented::Effects;
use clwhy_model::in_kernel::Launching;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

enum Course {
    Proved(Description),
    Alone(Outfit),
    /// With whether the results are compared.
    Beside(Outfit, bool),
}

pub fn perform(stage: Stage, next: Next) -> u64 {
    let Some(launching) = stage.try_to(|it| it.check.launching().map(Arc::new)) else {
        stage.scope.shadows.give_up_on_all();
        return next(stage.words);
    };
    let performed = match stage.try_to(|it| Some(choose(it, &launching))) {
        None => Ok(next(stage.words)),
        Some(Err(reason)) => Err(reason),
        Some(Ok(Course::Proved(launch))) => Ok(proved(stage, next, &launching, launch)),
        Some(Ok(Course::Alone(outfit))) => alone(stage, next, &launching, outfit),
        Some(Ok(Course::Beside(outfit, compares))) => {
            beside::perform(stage, next, &launching, outfit, compares)
        }
    };
    performed.unwrap_or_else(|reason| unchecked(stage, next, launching, reason))
}

fn choose(stage: Stage, launching: &Launching) -> Result<Course, Reason> {
    let (sanitizer, scope) = (stage.sanitizer, stage.scope);
    scope.readbacks.make_room(&scope.driver, stage.words[0]);
    (sanitizer.choices).allow(stage.process, &sanitizer.settings, &launching.kernel)?;
    let launch = Description::of(stage, launching)?;
    let (kernel, is_deep) = (launch.kernel(), launch.instrumented.deep);
    let (proved, effects) = (kernel.proof.sites(&launch.numbers), kernel.effects);
    if !kernel.has_checks_beyond(&proved) {
        return Ok(Course::Proved(launch));
    }
    if effects == Effects::Uncontained {
        return Err(Reason::Uncontained);
    }
    let outfit = Outfit::new(stage, launch, proved)?;
    match outfit
        .stand_in
        .built
        .trust
        .way(outfit.launch.hash_of_numbers())
    {
        Way::Never => Err(Reason::Uncontained),
        Way::Alone => Ok(Course::Alone(outfit)),
        // The original costs little beside a deep instrumented kernel, and what is printed cannot
        // be compared.
        Way::Compared if !is_deep && effects == Effects::OnArguments => {
            Ok(Course::Beside(outfit, true))
        }
        Way::Compared | Way::Beside => Ok(Course::Beside(outfit, false)),
    }
}

fn proved(stage: Stage, next: Next, launching: &Launching, launch: Description) -> u64 {
    let returned = next(stage.words);
    stage.try_to(|it| {
        it.is_accepted(returned).then_some(())?;
        if !launch.kernel().unchecked.is_empty() {
            forget_marks(it, launching);
        }
        it.scope.readbacks.note_original(it.words[0]);
        it.check.note_checked_inside(std::iter::empty());
        it.process.shared.launches.note_begun();
        it.process.shared.launches.note_checked();
        it.news(launching).tell(launch.reach(false));
        Some(())
    });
    returned
}

fn alone(
    stage: Stage,
    next: Next,
    launching: &Arc<Launching>,
    outfit: Outfit,
) -> Result<u64, Reason> {
    let report = stage.try_to(|it| Some(outfit.set_arguments(it, launching.device.0, None)));
    let report = report.ok_or(Reason::NoAnswer)??;
    let (returned, event) = enqueue(stage, next, launching, outfit.stand_in.kernel.handle, &[]);
    let event = event.ok_or(Reason::Refused(clwhy_api::Status(returned as i32)))?;
    stage.try_to(|it| {
        let report = outfit.await_report(it, launching, report);
        outfit.put_away(it, launching.in_order);
        read_later(it, launching.in_order, event, &[], report)
    });
    Ok(returned)
}

/// Its writes go unseen.
fn forget_marks(stage: Stage, launching: &Launching) {
    let memory = launching.memory.iter().flatten();
    (memory.filter(|_| stage.sanitizer.settings.deep))
        .for_each(|it| stage.scope.shadows.give_up_on(it));
}

fn unchecked(stage: Stage, next: Next, launching: Arc<Launching>, reason: Reason) -> u64 {
    let arm = |it: Stage| {
        forget_marks(it, &launching);
        (!launching.is_faulty && !reason.is_by_request()).then_some(())?;
        it.scope.has_run_unchecked.store(true, Relaxed);
        let mut before = Preparations::new(&it.scope.driver, &launching, it.words[0]);
        let armed = guards::arm(it, &mut before);
        (!armed.is_empty()).then_some((armed, before.events))
    };
    let (armed, (returned, event)) = match stage.try_to(arm) {
        Some((armed, fills)) => {
            let after: Vec<_> = fills.iter().map(|it| it.handle).collect();
            (
                armed,
                enqueue(stage, next, &launching, stage.words[1], &after),
            )
        }
        None => (Vec::new(), (next(stage.words), None)),
    };
    stage.try_to(|it| {
        it.is_accepted(returned).then_some(())?;
        it.scope.readbacks.note_original(it.words[0]);
        it.process.shared.launches.note_unchecked();
        (it.news(&launching)).tell_unchecked(launching.site, reason, armed.len());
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
    (stage.news_of(0, name)).tell_unchecked(site, Reason::CommandBuffer, 0);
    Some(())
}

/// Where the call has its event, which follows its wait list.
pub fn event_position(stage: Stage) -> usize {
    let position = stage.call.id.spec().position(Meaning::EventOut);
    position.unwrap_or_default()
}

/// Passes the launch on with this kernel, and after these events too. If it is accepted, also
/// returns a reference to its event, which is the one that the program gets.
pub fn enqueue(
    stage: Stage,
    next: Next,
    launching: &Launching,
    kernel: u64,
    after: &[u64],
) -> (u64, Option<Own>) {
    let (mut words, mut event, out) = (*stage.words, 0u64, event_position(stage));
    let wanted = std::mem::replace(&mut words[out], &raw mut event as u64) as *mut u64;
    let waits = launching.waits.iter().map(|it| it.0);
    let waits: Vec<_> = waits.chain(after.iter().copied()).collect();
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

/// Begins a read that follows the launch and the commands `after` it.
pub fn read(
    stage: Stage,
    in_order: bool,
    launch: Own,
    after: &[Own],
    it: Subject,
) -> Option<Reading> {
    let waits = after.iter().chain([&launch]).filter(|_| !in_order);
    let waits: Vec<_> = waits.map(|it| it.handle).collect();
    Reading::begin(
        &stage.scope.driver,
        stage.words[0],
        Some(launch),
        &waits,
        it,
    )
}

fn read_later(stage: Stage, in_order: bool, launch: Own, after: &[Own], it: Subject) -> Option<()> {
    let reading = read(stage, in_order, launch, after, it)?;
    stage.scope.readbacks.add(stage.words[0], in_order, reading);
    Some(())
}
