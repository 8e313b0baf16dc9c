//! Makes a report of what the probe recorded as a plain layer.

use super::{Triage, add_peaks};
use clwhy_channel::recording::{Event, Recording};
use clwhy_channel::{Draft, ProcessId};
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_model::{Fault, FindingId};
use clwhy_report::{Memory, Report};
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
struct Totals {
    calls: u64,
    occurrences: HashMap<FindingId, u64>,
    exited: bool,
}

pub fn of_recording(recording: Recording) -> Report {
    let mut triage = Triage::default();
    let mut processes = BTreeMap::<ProcessId, Totals>::new();
    let mut memory = Memory::default();
    for line in recording.lines {
        let totals = processes.entry(line.process).or_default();
        match line.event {
            Event::Found { id, draft } => triage.open((line.process, id), *draft),
            Event::Answered(answer) => triage.answer(line.process, answer),
            Event::Totals {
                calls,
                occurrences,
                exited,
                peaks,
            } => {
                add_peaks(&mut memory, peaks);
                *totals = Totals {
                    calls,
                    occurrences: occurrences.into_iter().collect(),
                    exited,
                };
            }
        }
    }
    for (process, totals) in &processes {
        let occurrences = |id| totals.occurrences.get(&id).copied().unwrap_or(1);
        triage.close(*process, occurrences);
    }
    let unfinished = processes.values().filter(|totals| !totals.exited).count() as u64;
    // A recording has no exit status, so only a process that never exits is known to have failed.
    if unfinished > 0 {
        triage.blame(0..triage.findings.len());
    }
    if unfinished > 0 || !recording.damaged.is_empty() {
        let fault = Fault::from(IncompleteCheck::Recording {
            unfinished,
            damaged_lines: recording.damaged,
        });
        triage.add(&Draft::of_run(&fault));
    }
    let calls = processes.values().map(|totals| totals.calls);
    let calls = calls.fold(0, u64::saturating_add);
    Report {
        memory,
        ..Report::new(calls, triage.findings)
    }
}
