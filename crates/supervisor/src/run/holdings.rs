//! What the processes of a run held at most, and what they never released.

use super::process::Process;
use crate::triage::{Triage, add_peaks, positions};
use clwhy_channel::{Draft, ProcessId};
use clwhy_device::resources::host_rooms;
use clwhy_model::exit;
use clwhy_model::rules::resources::host_memory_full;
use clwhy_model::rules::resources::leak;
use clwhy_model::{Fault, LiveObjects, ProcessEnd, Site, SkippedCheck, list, paths};
use clwhy_report::{Frame, Memory, Unreleased};
use clwhy_sys::machine::oom_kills;
use clwhy_sys::signals::{self, Exit};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The latest that a process has told of its objects.
#[derive(Default)]
struct Census {
    tallies: Vec<LiveObjects>,
    at_exit: bool,
}

pub struct Holdings {
    pub memory: Memory,
    censuses: FxHashMap<ProcessId, Census>,
    /// Faults at a process's exit, and how many calls it had made by then.
    held_back: FxHashMap<ProcessId, (u64, Vec<(Site, Fault)>)>,
    oom_kills_before: Option<i64>,
}

/// These release an object when their collector gets to it, which may be never.
fn has_collector(process: &Process) -> bool {
    const RUNTIMES: [&str; 13] = [
        "python", "pypy", "jvm", "julia", "ruby", "node", "coreclr", "mono", "lua", "perl",
        "octave", "R.so", "r.dll",
    ];
    process.modules.iter().any(|module| {
        let path = paths::comparable(&module.path);
        let file = paths::file_name(&path);
        let name = file.strip_prefix("lib").unwrap_or(file);
        // `python3.12` and `libjvm.so`, but not `monorail`.
        let is_named = |rest: &str| !rest.starts_with(|it: char| it.is_alphabetic() || it == '_');
        let mut rests = RUNTIMES.iter().filter_map(|it| name.strip_prefix(it));
        rests.any(is_named)
    })
}

/// The objects of one call path.
type CallPath = (LiveObjects, Vec<Frame>);

/// One line that leaks is one mistake, by however many paths the program gets there.
fn by_creating_line(leaks: Vec<&CallPath>) -> Vec<Vec<&CallPath>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for path @ (tally, stack) in leaks {
        let line = positions(stack).into_iter().next();
        let key = (tally.born.call, &tally.noun, line);
        groups.entry(key).or_default().push(path);
    }
    groups.into_values().collect()
}

/// Names the callers at which the paths to one line part.
fn callers(paths: &[&CallPath]) -> Option<String> {
    let frames = Vec::from_iter(paths.iter().map(|it| positions(&it.1)));
    let parts_at = |depth: &usize| !frames.iter().map(|it| it.get(*depth)).all_equal();
    let depth = (1..frames.iter().map(Vec::len).max()?).find(parts_at)?;
    let (renderer, mut counts) = (crate::output::renderer(), IndexMap::<_, u64>::new());
    for (tally, stack) in paths {
        let place = renderer.place(stack.get(depth).or(stack.last())?);
        *counts.entry(place).or_default() += tally.count;
    }
    let share = |(place, count)| format!("{count} by way of {place}");
    let shares = list(counts.into_iter().map(share), "and");
    Some(format!("they are created on several call paths: {shares}"))
}

impl Holdings {
    pub fn new() -> Self {
        Self {
            memory: Memory::default(),
            censuses: FxHashMap::default(),
            held_back: FxHashMap::default(),
            oom_kills_before: oom_kills(),
        }
    }

    pub fn learn(&mut self, process: ProcessId, tallies: Vec<LiveObjects>, at_exit: bool) {
        self.censuses.insert(process, Census { tallies, at_exit });
    }

    pub fn hold_back(&mut self, process: ProcessId, calls: u64, faults: Vec<(Site, Fault)>) {
        let held = self.held_back.entry(process);
        held.or_insert((calls, Vec::new())).1.extend(faults);
    }

    /// Enters the leaks of a process that is over.
    pub fn close(&mut self, process: &Process, has_failed: bool, triage: &mut Triage) {
        add_peaks(&mut self.memory, process.shared.peaks());
        let census = self.censuses.remove(&process.id).unwrap_or_default();
        if let Some((calls, faults)) = self.held_back.remove(&process.id) {
            if process.shared.calls() > calls {
                return process.shared.note_skipped(SkippedCheck::LateCalls);
            }
            for (site, fault) in faults {
                triage.add(&process.draft_at(site, fault));
            }
        }
        let end = match census.at_exit {
            false => ProcessEnd::CutShort,
            true if has_failed || has_collector(process) => ProcessEnd::Untidy,
            true => ProcessEnd::Orderly,
        };
        // An unrolled loop has several stacks for one line.
        let mut lines = IndexMap::<_, CallPath>::new();
        for tally in &census.tallies {
            let located = triage.symbolizer.locate(&process.stack(tally.born.stack));
            let key = (tally.born.call, &tally.noun, positions(&located.stack));
            let known = lines.entry(key).and_modify(|it| it.0.merge(tally));
            known.or_insert_with(|| (tally.clone(), located.stack));
        }
        let (leaks, rest): (Vec<_>, Vec<_>) =
            lines.values().partition(|it| leak::grows(&it.0, end));
        for paths in by_creating_line(leaks) {
            if let Err(leak) = leak::check(paths.iter().map(|it| &it.0), end) {
                let mut draft = process.draft_at(paths[0].0.born, leak);
                draft.diagnosis.notes.extend(callers(&paths));
                triage.add(&draft);
            }
        }
        let tallies = rest.into_iter().map(|(tally, _)| tally.clone()).collect();
        for (site, fault) in exit::leaks(tallies, end) {
            triage.add(&process.draft_at(site, fault));
        }
        let unreleased = lines.into_values().map(|(tally, stack)| Unreleased {
            call: tally.born.call.name().into(),
            kind: tally.noun,
            count: tally.count,
            bytes: tally.bytes,
            stack,
        });
        self.memory.unreleased.extend(unreleased);
    }

    /// The kernel tells its victim nothing, so the kill is inferred from its count of them.
    pub fn explain_kill(&self, exit: Exit, triage: &mut Triage) {
        if exit.signal() != Some(signals::KILL) || oom_kills() <= self.oom_kills_before {
            return;
        }
        let peaks = self.memory.devices.iter().map(|it| it.peak_created);
        let held = peaks.fold(self.memory.host_peak, u64::saturating_add);
        let fault = host_memory_full::killed(held, host_rooms(None));
        triage.add(&Draft::of_run(&fault.into()));
    }
}
