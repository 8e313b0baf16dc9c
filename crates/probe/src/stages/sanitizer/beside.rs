//! Runs an instrumented kernel on copies of a launch's memory, and then the original on the memory
//! itself.
//!
//! The launch waits for the instrumented kernel's report. If that shows the original to be
//! dangerous, the instrumented kernel runs again in its place. Where waiting might never end, the
//! original follows whatever the report says.

use super::Stage;
use super::copies::Copies;
use super::launch::{self, enqueue};
use super::outfit::Outfit;
use super::preparations::Preparations;
use super::reading::{Reading, Subject, Verdict};
use super::trust::Way;
use crate::runtime::Next;
use crate::runtime::driver::Own;
use clwhy_api::CallId::{clFlush, clGetEventInfo};
use clwhy_api::queries::CL_EVENT_COMMAND_QUEUE;
use clwhy_channel::kernels::Reach;
use clwhy_model::in_kernel::Launching;
use clwhy_model::rules::kernels::instrumented_kernel_differs::InstrumentedKernelDiffers;
use clwhy_model::rules::kernels::unchecked_kernel::{Mishap, Reason};
use std::sync::Arc;
use std::time::Instant;

enum Outcome {
    /// With the copies as the instrumented kernel left them.
    Clean(Copies),
    /// The instrumented kernel is ready to run on the program's memory, with a report that is not
    /// read.
    Dangerous(#[expect(dead_code, reason = "it lives until the launch holds it")] Own),
    /// The original runs, and there is nothing to compare it with.
    Inconclusive,
    Unawaited(Reading),
}

pub fn perform(
    stage: Stage,
    next: Next,
    launching: &Arc<Launching>,
    mut outfit: Outfit,
    compares: bool,
) -> Result<u64, Reason> {
    let outcome = stage.try_to(|it| Some(run_instrumented(it, launching, &mut outfit)));
    let outcome = outcome.ok_or(Reason::NoAnswer)??;
    let (kernel, after) = match &outcome {
        Outcome::Dangerous(_) => (outfit.stand_in.kernel.handle, None),
        Outcome::Unawaited(reading) => (stage.words[1], Some(reading.event())),
        _ => (stage.words[1], None),
    };
    let (returned, event) = enqueue(stage, next, launching, kernel, after.as_slice());
    stage.try_to(|it| {
        let (readbacks, queue) = (&it.scope.readbacks, it.words[0]);
        let reading = match (outcome, event) {
            (Outcome::Clean(copies), Some(event)) if compares => {
                compare(it, launching, &outfit, copies, event)
            }
            (Outcome::Unawaited(reading), _) => Some(reading),
            _ => None,
        };
        reading
            .into_iter()
            .for_each(|reading| readbacks.add(queue, launching.in_order, reading));
        readbacks.note_original(queue);
        outfit.put_away(it, launching.in_order);
        Some(())
    });
    Ok(returned)
}

fn run_instrumented(
    stage: Stage,
    launching: &Arc<Launching>,
    outfit: &mut Outfit,
) -> Result<Outcome, Reason> {
    let mut before = Preparations::new(&stage.scope.driver, launching, stage.words[0]);
    let mut copies = Copies::default();
    let report = prepare(stage, launching, outfit, &mut copies, &mut before);
    let is_due = wait_until_due(stage, &before);
    let begin = || enqueue_instrumented(stage, launching, outfit, report?, &before);
    if is_due.is_none() {
        let mut reading = begin();
        match &mut reading {
            Ok(reading) => reading.hold(copies),
            // A command may still be filling them.
            Err(_) if copies.has_blocks() => std::mem::forget(copies),
            Err(_) => {}
        }
        let reading = reading?;
        // The original may crash before the program makes another call.
        reading.watch(before.driver);
        return Ok(Outcome::Unawaited(reading));
    }
    // All else has ended, so a crash from here on is the instrumented kernel's.
    let (underway, number) = (
        &stage.process.shared.instrumented,
        outfit.stand_in.built.number,
    );
    let reading = underway.while_waiting(number, false, || begin().inspect(Reading::wait))?;
    Ok(match reading.conclude() {
        Some(Verdict::Clean) => Outcome::Clean(copies),
        Some(Verdict::Dangerous) => {
            outfit.excuse_gaps();
            Outcome::Dangerous(outfit.set_arguments(stage, launching.device.0, None)?)
        }
        Some(Verdict::Faulty) => Outcome::Inconclusive,
        None => {
            if is_due == Some(true) {
                stage.process.link.tell_of_mishap(number, Mishap::Failed);
            }
            stage.scope.shadows.give_up_on_all();
            Outcome::Inconclusive
        }
    })
}

/// Enqueues the copies, and gives the instrumented kernel its arguments. Returns the buffer for its
/// report.
fn prepare(
    stage: Stage,
    launching: &Arc<Launching>,
    outfit: &mut Outfit,
    copies: &mut Copies,
    before: &mut Preparations,
) -> Result<Own, Reason> {
    copies.make(stage.scope, &outfit.launch, before)?;
    outfit.add_shadows(stage, before)?;
    let report = outfit.set_arguments(stage, launching.device.0, Some(&copies.settings))?;
    if before.events.is_empty() {
        // Its end tells that the instrumented kernel is next.
        before
            .fill(report.handle, 0, 0..4)
            .ok_or(Reason::NoMemory)?;
    }
    Ok(report)
}

fn enqueue_instrumented(
    stage: Stage,
    launching: &Arc<Launching>,
    outfit: &Outfit,
    report: Own,
    before: &Preparations,
) -> Result<Reading, Reason> {
    let mut leading = stage.words[..launch::event_position(stage) - 2].to_vec();
    leading[1] = outfit.stand_in.kernel.handle;
    let instrumented = (before.driver).enqueue(stage.call.id, &leading, &before.wait_list());
    let instrumented = instrumented.map_err(Reason::Refused)?;
    let report = outfit.await_report(stage, launching, report);
    launch::read(stage, launching.in_order, instrumented, &[], report).ok_or(Reason::NoMemory)
}

/// Whether all that comes before the instrumented kernel has succeeded. None if it has not ended,
/// and may not until the program goes on.
fn wait_until_due(stage: Stage, before: &Preparations) -> Option<bool> {
    let driver = before.driver;
    let deadline = Instant::now() + stage.scope.patience()?;
    let queue_of = |event: &clwhy_api::Handle| {
        driver.number(clGetEventInfo, &[event.0, CL_EVENT_COMMAND_QUEUE.into()])
    };
    let others = before.launching.waits.iter().filter_map(queue_of);
    let others = others.filter(|queue| *queue != 0 && stage.check.is_held(*queue));
    others
        .chain([before.queue])
        .for_each(|queue| _ = driver.call(clFlush, &[queue]));
    let endings: Option<Vec<_>> = before
        .events
        .iter()
        .map(|it| it.ending_by(deadline))
        .collect();
    if endings.is_none() {
        stage.scope.note_vain_wait();
    }
    Some(!endings?.contains(&false))
}

/// Gives the read of the result, unless that has been judged.
fn compare(
    stage: Stage,
    launching: &Arc<Launching>,
    outfit: &Outfit,
    copies: Copies,
    original: Own,
) -> Option<Reading> {
    let (scope, place) = (stage.scope, [stage.words[0], launching.device.0]);
    let comparison = scope
        .comparers
        .compare(&scope.driver, place, &copies, &original);
    let reading = comparison.and_then(|comparison| {
        let (news, site, kernel) = (
            stage.news(launching),
            launching.site,
            launching.kernel.clone(),
        );
        let (built, numbers) = (
            outfit.stand_in.built.clone(),
            outfit.launch.hash_of_numbers(),
        );
        let judge = move |differs: &[u8]| {
            if differs == [0; 4] {
                built.trust.note_agreement(numbers);
            } else if let Some(launches_alone) = built.trust.settle(Way::Beside) {
                (launches_alone > 0).then(|| news.tell(Reach::Doubtful(launches_alone)));
                let fault = InstrumentedKernelDiffers::new(&kernel, launches_alone);
                news.process.report_accepted(vec![(site, fault.into())]);
            }
            Verdict::Clean
        };
        let result = Subject::new(comparison.result, 4, judge);
        launch::read(
            stage,
            launching.in_order,
            original,
            &comparison.events,
            result,
        )
    });
    if !copies.has_blocks() {
        return reading;
    }
    // The program may free its own block as soon as the launch has ended.
    match reading {
        Some(reading) => {
            reading.wait();
            reading.conclude();
        }
        None => _ = scope.driver.call(clwhy_api::CallId::clFinish, &[place[0]]),
    }
    None
}
