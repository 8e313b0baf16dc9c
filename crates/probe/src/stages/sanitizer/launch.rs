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
use super::readback::SHARED_REPORT_BYTES;
use super::shared_report::SharedReport;
use super::watch;
use super::{Stage, on_copies};
use crate::runtime::Next;
use clwhy_api::Status;
use clwhy_launch::instrumented::{Effects, WhyUnchecked};
use clwhy_model::in_kernel::TrailLine;
use clwhy_model::in_kernel::{self, Launching};
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

enum Approach {
    Proved(CheckableLaunch),
    Alone(InstrumentedLaunch),
    /// With whether the results are compared.
    OnCopies(InstrumentedLaunch, bool),
}

pub fn perform(stage: Stage, next: Next) -> u64 {
    let count = |it: Stage| {
        let kernel = in_kernel::kernel_name(it.check)?;
        Some((it.sanitizer.choices.count(it.process, &kernel), kernel))
    };
    let number = match stage.try_to(count) {
        Some((Err(reason), kernel)) if is_left_alone(stage, kernel.clone(), &reason) => {
            return left_alone(stage, next);
        }
        Some((number, _)) => number,
        None => Err(Reason::FaultyLaunch),
    };
    let returned = check(stage, next, number);
    // A capture must know the launch's findings before the next launch.
    if stage.process.link.settings.controls.captures {
        let readbacks = &stage.context.readbacks;
        stage.run(|it| {
            _ = it
                .context
                .patience()
                .inspect(|_| readbacks.drain(it.driver(), it.queue()))
        });
    }
    returned
}

/// Whether a launch that is not chosen needs nothing more: the summary has heard of its like, and no check
/// has to know what it writes.
fn is_left_alone(stage: Stage, kernel: Arc<str>, reason: &Reason) -> bool {
    let checks = stage.sanitizer.settings.checks;
    let is_news = || lock(&stage.sanitizer.told).insert(FxBuildHasher.hash_one((kernel, reason)));
    !checks.deep && !checks.values && !is_news()
}

fn left_alone(stage: Stage, next: Next) -> u64 {
    let returned = next(stage.words);
    if stage.is_accepted(returned) {
        stage.context.readbacks.note_original(stage.queue());
        stage.process.shared.launches.note_unchecked();
    }
    returned
}

fn check(stage: Stage, next: Next, number: Result<u64, Reason>) -> u64 {
    let Some(launching) = stage.try_to(|it| in_kernel::launching(it.check, it.words).map(Arc::new))
    else {
        stage.context.shadows.give_up_on_all();
        return next(stage.words);
    };
    let performed = match stage.try_to(|it| {
        Some(
            number
                .clone()
                .and_then(|number| choose(it, &launching, number)),
        )
    }) {
        None => Ok(next(stage.words)),
        Some(Err(reason)) => Err(reason),
        Some(Ok(Approach::Proved(subject))) => Ok(proved(stage, next, subject)),
        Some(Ok(Approach::Alone(prepared))) => alone(stage, next, prepared),
        Some(Ok(Approach::OnCopies(prepared, compares))) => {
            stage.run(prepare_own_read);
            on_copies::perform(stage, next, prepared, compares)
        }
    };
    performed.unwrap_or_else(|reason| {
        stage.run(|it| note_unfollowed(it, &launching, number.unwrap_or_default(), &reason));
        unchecked(stage, next, launching, reason)
    })
}

fn choose(stage: Stage, launching: &Arc<Launching>, number: u64) -> Result<Approach, Reason> {
    let subject = CheckableLaunch::of(stage, launching, number)?;
    let (kernel, is_deep) = (subject.kernel(), subject.program.checks.deep);
    let (proved, effects) = (subject.proved(), kernel.effects);
    if !kernel.has_checks_beyond(&proved) && (!is_deep || kernel.sites.is_empty()) {
        return Ok(Approach::Proved(subject));
    }
    if effects == Effects::Uncontained {
        let mut gaps = kernel.unchecked.iter();
        return Err(match gaps.any(|it| it.0 == WhyUnchecked::UnrewrittenCpp) {
            true => Reason::UnrewrittenCpp,
            false => Reason::Uncontained,
        });
    }
    let prepared = InstrumentedLaunch::new(stage, subject, &proved)?;
    if prepared.subject.watched.is_some() {
        return Ok(Approach::OnCopies(prepared, false));
    }
    let agreement = &prepared.instance.built.agreement;
    match agreement.mode(prepared.subject.launch().hash_of_numbers()) {
        RunMode::Never => Err(Reason::Uncontained),
        RunMode::Alone => Ok(Approach::Alone(prepared)),
        // What is printed cannot be compared.
        RunMode::Compared if effects == Effects::OnArguments => {
            Ok(Approach::OnCopies(prepared, true))
        }
        RunMode::Compared | RunMode::OnCopies => Ok(Approach::OnCopies(prepared, false)),
    }
}

fn proved(stage: Stage, next: Next, subject: CheckableLaunch) -> u64 {
    let returned = next(stage.words);
    stage.run(|it| {
        if !it.is_accepted(returned) {
            return;
        }
        if !subject.kernel().unchecked.is_empty() {
            forget_marks(it, &subject.call);
        }
        it.context.readbacks.note_original(it.queue());
        in_kernel::note_checked_inside(it.check, std::iter::empty());
        it.process.shared.launches.note_begun();
        it.process.shared.launches.note_checked();
        subject.summary(it).tell(&subject.reach(false));
    });
    returned
}

/// For a launch whose report, or whose guards, will be read apart from those of others.
fn prepare_own_read(stage: Stage) {
    let (driver, readbacks) = (stage.driver(), &stage.context.readbacks);
    readbacks.seal_queue(driver, stage.queue());
    readbacks.make_room(driver, stage.queue());
}

fn alone(stage: Stage, next: Next, mut prepared: InstrumentedLaunch) -> Result<u64, Reason> {
    let launching = &prepared.subject.call.clone();
    let mut before = Preparations::new(stage.driver(), launching, stage.queue());
    let shared = stage.attempt(|it| {
        prepared.add_shadows(it, &mut before)?;
        let (place, size) = ([it.queue(), launching.device], prepared.report_bytes());
        let may_share =
            launching.in_order && it.context.may_share_reports() && size <= SHARED_REPORT_BYTES / 4;
        Ok(may_share
            .then(|| it.context.readbacks.share(it.driver(), place, size))
            .flatten())
    })?;
    if let Some((report, start)) = shared {
        return sharing(stage, next, prepared, report, start);
    }
    stage.run(prepare_own_read);
    let report = stage.attempt(|it| prepared.set_with_report(it, None))?;
    let (kernel, after) = (prepared.instance.kernel.handle, before.handles());
    let (returned, event) = enqueue(stage, next, launching, kernel, &after);
    let event = event.ok_or(Reason::Refused(Status(returned as i32)))?;
    stage.run(|it| {
        let report = prepared.await_report(it, report);
        prepared.keep_for_reuse(it);
        read_later(it, launching.in_order, event, &[], report)
    });
    Ok(returned)
}

/// Runs the instrumented kernel alone, with its report at `start` in a shared one.
fn sharing(
    stage: Stage,
    next: Next,
    prepared: InstrumentedLaunch,
    mut report: SharedReport,
    start: u64,
) -> Result<u64, Reason> {
    let mut words = *stage.words;
    words[1] = prepared.instance.kernel.handle.0;
    let set = stage.attempt(|it| prepared.set_arguments(it, None, (report.buffer.handle, start)));
    let accepted = set.and_then(|()| match next(&words) {
        returned if stage.is_accepted(returned) => Ok(returned),
        returned => Err(Reason::Refused(Status(returned as i32))),
    });
    stage.run(|it| {
        if accepted.is_ok() {
            let (part, number) = (
                start..start + prepared.report_bytes(),
                prepared.instance.built.number,
            );
            report.add(part, number, Box::new(prepared.begin(it)));
            prepared.keep_for_reuse(it);
        }
        it.context
            .readbacks
            .keep_open(it.driver(), it.queue(), report);
    });
    accepted
}

/// For a launch without an instrumented kernel. Its number is 0 if it is not chosen.
fn note_unfollowed(stage: Stage, launching: &Launching, number: u64, reason: &Reason) {
    if stage.sanitizer.settings.checks.values {
        stage.context.writes.add_launch(launching, number, |_| true);
    }
    if let Some(watch) = stage.watch(number) {
        let remark = TrailLine::remark(format!("it cannot be watched: {reason}"));
        watch::tell(
            stage.process,
            watch,
            &launching.launch,
            number,
            vec![remark],
        );
    }
}

/// Its writes go unseen.
fn forget_marks(stage: Stage, launching: &Launching) {
    let memory = launching.memory.iter().flatten();
    (memory.filter(|_| stage.sanitizer.settings.checks.deep))
        .for_each(|it| stage.context.shadows.give_up_on(it));
}

fn unchecked(stage: Stage, next: Next, launching: Arc<Launching>, reason: Reason) -> u64 {
    let arm = |it: Stage| {
        prepare_own_read(it);
        forget_marks(it, &launching);
        // SYCL's kernels also write through the pointers in their structs.
        if launching.il.is_some() {
            it.context.shadows.give_up_on_all();
        }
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
