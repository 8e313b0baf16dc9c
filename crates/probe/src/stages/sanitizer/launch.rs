//! Performs a launch, in the cheapest way that checks it and gives the program its own results.
//!
//! | If | Then |
//! |---|---|
//! | Its numbers prove every check needless | The original runs |
//! | Its instrumented kernel has [agreed](super::builds::agreement) with it | That runs in its place |
//! | It has an instrumented kernel | That runs [on copies](on_copies), and then the original |
//! | It has none | The original runs between guard bytes |

use super::builds::agreement::RunMode;
use super::checkable::CheckableLaunch;
use super::enqueue::{enqueue, read_later};
use super::instrumented::InstrumentedLaunch;
use super::padding::guards;
use super::preparations::Preparations;
use super::{Stage, on_copies};
use crate::runtime::Next;
use clwhy_launch::instrumented::Effects;
use clwhy_model::in_kernel::{self, Launching};
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

enum Approach {
    Proved(CheckableLaunch),
    Alone(InstrumentedLaunch),
    /// With whether the results are compared.
    OnCopies(InstrumentedLaunch, bool),
}

pub fn perform(stage: Stage, next: Next) -> u64 {
    let Some(launching) = stage.try_to(|it| in_kernel::launching(it.check, it.words).map(Arc::new))
    else {
        stage.context.shadows.give_up_on_all();
        return next(stage.words);
    };
    let performed = match stage.try_to(|it| Some(choose(it, &launching))) {
        None => Ok(next(stage.words)),
        Some(Err(reason)) => Err(reason),
        Some(Ok(Approach::Proved(subject))) => Ok(proved(stage, next, &launching, subject)),
        Some(Ok(Approach::Alone(prepared))) => alone(stage, next, prepared),
        Some(Ok(Approach::OnCopies(prepared, compares))) => {
            on_copies::perform(stage, next, prepared, compares)
        }
    };
    performed.unwrap_or_else(|reason| unchecked(stage, next, launching, reason))
}

fn choose(stage: Stage, launching: &Arc<Launching>) -> Result<Approach, Reason> {
    let (sanitizer, context) = (stage.sanitizer, stage.context);
    context.readbacks.make_room(&context.driver, stage.queue());
    (sanitizer.choices).allow(stage.process, &sanitizer.settings, &launching.launch.kernel)?;
    let subject = CheckableLaunch::of(stage, launching)?;
    let (kernel, is_deep) = (subject.kernel(), subject.program.deep);
    let (proved, effects) = (kernel.proved_sites(&launching.launch), kernel.effects);
    if !kernel.has_checks_beyond(&proved) {
        return Ok(Approach::Proved(subject));
    }
    if effects == Effects::Uncontained {
        return Err(Reason::Uncontained);
    }
    let prepared = InstrumentedLaunch::new(stage, subject, proved)?;
    let agreement = &prepared.instance.built.agreement;
    match agreement.mode(launching.launch.hash_of_numbers()) {
        RunMode::Never => Err(Reason::Uncontained),
        RunMode::Alone => Ok(Approach::Alone(prepared)),
        // The original costs little next to a deep instrumented kernel, and what is printed cannot
        // be compared.
        RunMode::Compared if !is_deep && effects == Effects::OnArguments => {
            Ok(Approach::OnCopies(prepared, true))
        }
        RunMode::Compared | RunMode::OnCopies => Ok(Approach::OnCopies(prepared, false)),
    }
}

fn proved(stage: Stage, next: Next, launching: &Launching, subject: CheckableLaunch) -> u64 {
    let returned = next(stage.words);
    stage.run(|it| {
        if !it.is_accepted(returned) {
            return;
        }
        if !subject.kernel().unchecked.is_empty() {
            forget_marks(it, launching);
        }
        it.context.readbacks.note_original(it.queue());
        in_kernel::note_checked_inside(it.check, std::iter::empty());
        it.process.shared.launches.note_begun();
        it.process.shared.launches.note_checked();
        it.summary(launching).tell(subject.reach(false));
    });
    returned
}

fn alone(stage: Stage, next: Next, prepared: InstrumentedLaunch) -> Result<u64, Reason> {
    let launching = &prepared.subject.call.clone();
    let report = stage.attempt(|it| prepared.set_arguments(it, None))?;
    let (returned, event) = enqueue(stage, next, launching, prepared.instance.kernel.handle, &[]);
    let event = event.ok_or(Reason::Refused(clwhy_api::Status(returned as i32)))?;
    stage.run(|it| {
        let report = prepared.await_report(it, report);
        prepared.keep_for_reuse(it);
        read_later(it, launching.in_order, event, &[], report)
    });
    Ok(returned)
}

/// Its writes go unseen.
fn forget_marks(stage: Stage, launching: &Launching) {
    let memory = launching.memory.iter().flatten();
    (memory.filter(|_| stage.sanitizer.settings.deep))
        .for_each(|it| stage.context.shadows.give_up_on(it));
}

fn unchecked(stage: Stage, next: Next, launching: Arc<Launching>, reason: Reason) -> u64 {
    let arm = |it: Stage| {
        forget_marks(it, &launching);
        if launching.is_faulty || reason.is_by_request() {
            return None;
        }
        it.context.has_run_unchecked.store(true, Relaxed);
        let mut before = Preparations::new(it.driver(), &launching, it.queue());
        let armed = guards::arm(it, &mut before);
        (!armed.is_empty()).then_some((armed, before.events))
    };
    let (armed, (returned, event)) = match stage.try_to(arm) {
        Some((armed, fills)) => {
            let after: Vec<_> = fills.iter().map(|it| it.handle).collect();
            let enqueued = enqueue(stage, next, &launching, stage.kernel(), &after);
            (armed, enqueued)
        }
        None => (Vec::new(), (next(stage.words), None)),
    };
    stage.run(|it| {
        if !it.is_accepted(returned) {
            return;
        }
        it.context.readbacks.note_original(it.queue());
        it.process.shared.launches.note_unchecked();
        (it.summary(&launching)).tell_unchecked(launching.site, reason, armed.len());
        let in_order = launching.in_order;
        if let Some(event) = event
            && let Some((guards, copies)) = guards::inspect(it, launching, &armed, &event)
        {
            read_later(it, in_order, event, &copies, guards);
        }
    });
    returned
}

/// A command buffer holds the program's own kernel, and runs it unseen.
pub fn note_recorded(stage: Stage) {
    stage.context.shadows.give_up_on_all();
    if let Some((site, name)) = in_kernel::recorded_launch(stage.check) {
        (stage.summary_of(0, name)).tell_unchecked(site, Reason::CommandBuffer, 0);
    }
}
