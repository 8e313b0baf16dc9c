//! Runs an instrumented kernel on copies of a launch's memory, and then the original on the memory
//! itself.
//!
//! The launch waits for the instrumented kernel's report. If that shows the original to be
//! dangerous, the instrumented kernel runs again in its place. Where waiting might never end, the
//! original follows whatever the report says.

use super::Stage;
use super::builds::agreement::RunMode;
use super::copies::Copies;
use super::enqueue::{self, enqueue};
use super::instrumented::InstrumentedLaunch;
use super::preparations::Preparations;
use super::readback::{ReadRequest, Readback, Verdict};
use crate::runtime::Next;
use crate::runtime::driver::{Commands, Owned};
use crate::runtime::report_accepted_of;
use clwhy_api::queries::CL_EVENT_COMMAND_QUEUE;
use clwhy_api::{Functions, Handle, counted};
use clwhy_channel::kernels::Reach;
use clwhy_model::in_kernel;
use clwhy_model::rules::kernels::instrumented_kernel_differs::InstrumentedKernelDiffers;
use clwhy_model::rules::kernels::unchecked_kernel::{Mishap, Reason};
use std::time::Instant;

enum Outcome {
    /// With the copies as the instrumented kernel left them.
    Clean(Copies),
    /// The instrumented kernel is ready to run on the program's memory, with a report that is not
    /// read.
    Dangerous(#[expect(dead_code, reason = "it lives until the launch holds it")] Owned),
    /// The original runs, and there is nothing to compare it with.
    Inconclusive,
    Unawaited(Readback),
}

pub fn perform(
    stage: Stage,
    next: Next,
    mut prepared: InstrumentedLaunch,
    compares: bool,
) -> Result<u64, Reason> {
    let launching = &prepared.subject.call.clone();
    let outcome = stage.attempt(|it| run_instrumented(it, &mut prepared))?;
    let (kernel, after) = match &outcome {
        Outcome::Dangerous(_) => (prepared.instance.kernel.handle, None),
        Outcome::Unawaited(readback) => (stage.kernel(), Some(readback.event())),
        _ => (stage.kernel(), None),
    };
    let (returned, event) = enqueue(stage, next, launching, kernel, after.as_slice());
    stage.run(|it| {
        let (readbacks, queue) = (&it.context.readbacks, it.queue());
        let readback = match (outcome, event) {
            (Outcome::Clean(copies), Some(event)) if compares => {
                compare(it, &prepared, copies, event)
            }
            (Outcome::Unawaited(readback), _) => Some(readback),
            _ => None,
        };
        if let Some(readback) = readback {
            readbacks.add(queue, launching.in_order, readback);
        }
        readbacks.note_original(queue);
        prepared.keep_for_reuse(it);
    });
    Ok(returned)
}

fn run_instrumented(stage: Stage, prepared: &mut InstrumentedLaunch) -> Result<Outcome, Reason> {
    let launching = &prepared.subject.call.clone();
    let mut before = Preparations::new(stage.driver(), launching, stage.queue());
    let mut copies = Copies::default();
    let report = prepare(stage, prepared, &mut copies, &mut before);
    let is_due = wait_until_due(stage, &before);
    let begin = || enqueue_instrumented(stage, prepared, report?, &before);
    if is_due.is_none() {
        let mut readback = begin();
        match &mut readback {
            Ok(readback) => readback.hold(copies),
            // A command may still be filling them.
            Err(_) if copies.has_blocks() => std::mem::forget(copies),
            Err(_) => {}
        }
        let readback = readback?;
        // The original may crash before the program makes another call.
        readback.watch(before.driver);
        return Ok(Outcome::Unawaited(readback));
    }
    // Findings come in the order of their launches, so that a NaN's origin precedes its spreading.
    stage.context.readbacks.catch_up(before.driver);
    // All else has ended, so a crash from here on is the instrumented kernel's.
    let underway = &stage.process.shared.instrumented;
    let number = prepared.instance.built.number;
    let readback = underway.while_waiting(number, false, || begin().inspect(Readback::wait))?;
    Ok(match readback.conclude() {
        Some(Verdict::Clean | Verdict::Harmless) => Outcome::Clean(copies),
        Some(Verdict::Dangerous) => {
            prepared.forget_writers();
            Outcome::Dangerous(prepared.set_with_report(stage, None)?)
        }
        Some(Verdict::Faulty) => Outcome::Inconclusive,
        None => {
            if is_due == Some(true) {
                stage.process.link.tell_of_mishap(number, Mishap::Failed);
            }
            stage.context.shadows.give_up_on_all();
            Outcome::Inconclusive
        }
    })
}

/// Enqueues the copies, and gives the instrumented kernel its arguments. Returns the buffer for its
/// report.
fn prepare(
    stage: Stage,
    prepared: &mut InstrumentedLaunch,
    copies: &mut Copies,
    before: &mut Preparations,
) -> Result<Owned, Reason> {
    copies.make(prepared.subject.kernel(), before)?;
    prepared.add_shadows(stage, before)?;
    let report = prepared.set_with_report(stage, Some(&copies.arguments))?;
    if before.events.is_empty() {
        // Its end tells that the instrumented kernel is next.
        before.fill(report.handle, 0, 0..4)?;
    }
    Ok(report)
}

fn enqueue_instrumented(
    stage: Stage,
    prepared: &InstrumentedLaunch,
    report: Owned,
    before: &Preparations,
) -> Result<Readback, Reason> {
    let (mut words, out) = (*stage.words, enqueue::event_position(stage));
    words[1] = prepared.instance.kernel.handle.0;
    let waits = before.wait_list();
    let commands = Commands::new(before.driver, before.queue, &waits);
    let instrumented = commands.enqueue(|cl, _, waits, event| {
        [words[out - 2], words[out - 1]] = counted(waits);
        words[out] = event.0;
        // SAFETY: it is the program's launch, with a kernel that has all its arguments.
        unsafe { cl.invoke(stage.call.id, &words) }.map(drop)
    });
    let instrumented = instrumented.map_err(|it| Reason::Refused(it.status))?;
    let report = prepared.await_report(stage, report);
    let in_order = before.launching.in_order;
    enqueue::read(stage, in_order, instrumented, &[], report).ok_or(Reason::NoMemory)
}

/// Whether all that comes before the instrumented kernel has succeeded. None if it has not ended,
/// and may not until the program goes on.
fn wait_until_due(stage: Stage, before: &Preparations) -> Option<bool> {
    let driver = before.driver;
    let deadline = Instant::now() + stage.context.patience()?;
    let queue_of = |event: &Handle| {
        driver
            .event_number(*event, CL_EVENT_COMMAND_QUEUE)
            .map(Handle)
    };
    let others = before.launching.waits.iter().filter_map(queue_of);
    let others = others.filter(|it| !it.is_null() && in_kernel::is_held(stage.check, *it));
    others.chain([before.queue]).for_each(|it| driver.flush(it));
    let endings = before.events.iter().map(|it| it.ending_by(deadline));
    let endings: Option<Vec<_>> = endings.collect();
    if endings.is_none() {
        stage.context.note_vain_wait();
    }
    Some(!endings?.contains(&false))
}

/// Gives the read of the result, unless that has been judged.
fn compare(
    stage: Stage,
    prepared: &InstrumentedLaunch,
    copies: Copies,
    original: Owned,
) -> Option<Readback> {
    let launching = &prepared.subject.call;
    let (driver, place) = (stage.driver(), [stage.queue(), launching.device]);
    let comparison = (stage.context.comparers).compare(driver, place, &copies, &original);
    let readback = comparison.and_then(|comparison| {
        let (summary, site) = (prepared.subject.summary(stage), launching.site);
        let kernel = launching.launch.kernel.clone();
        let numbers = launching.launch.hash_of_numbers();
        let built = prepared.instance.built.clone();
        let judge = move |differs: &[u8]| {
            if differs == [0; 4] {
                built.agreement.note_agreement(numbers);
            } else if let Some(launches_alone) = built.agreement.settle(RunMode::OnCopies) {
                (launches_alone > 0).then(|| summary.tell(&Reach::Doubtful(launches_alone)));
                let fault = InstrumentedKernelDiffers::new(&kernel, launches_alone);
                report_accepted_of(summary.process, summary.call, vec![(site, fault.into())]);
            }
            Verdict::Clean
        };
        let result = ReadRequest::new(comparison.result, 4, judge);
        let (in_order, events) = (launching.in_order, &comparison.events);
        enqueue::read(stage, in_order, original, events, result)
    });
    if !copies.has_blocks() {
        return readback;
    }
    // The program may free its own block as soon as the launch has ended.
    match readback {
        Some(readback) => readback.wait_and_conclude(),
        // SAFETY: the driver has just accepted the queue.
        None => _ = unsafe { driver.clFinish(stage.queue()) },
    }
    None
}
