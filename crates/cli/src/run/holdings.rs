//! What the processes of a run held at most, and what they never released.

use super::linux::Exit;
use super::process::Process;
use crate::ledger::{Ledger, add_peaks};
use crate::resources::host;
use clwhy_channel::Draft;
use clwhy_model::rules::resources::host_memory_full::HostMemoryFull;
use clwhy_model::rules::resources::leak::{self, Parting};
use clwhy_model::{Fault, HostBound, Tally};
use clwhy_report::{Memory, Unreleased};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

/// The latest that a process has told of its objects.
#[derive(Default)]
pub struct Census {
    pub tallies: Vec<Tally>,
    pub at_exit: bool,
}

pub struct Holdings {
    pub memory: Memory,
    oom_kills_before: Option<u64>,
}

/// These release an object when their collector gets to it, which may be never.
fn has_collector(process: &Process) -> bool {
    const RUNTIMES: [&str; 12] = [
        "python", "pypy", "jvm", "julia", "ruby", "node", "coreclr", "mono", "lua", "perl",
        "octave", "R.so",
    ];
    process.modules.iter().any(|module| {
        let file = module.path.rsplit('/').next().unwrap_or_default();
        let name = file.strip_prefix("lib").unwrap_or(file);
        // `python3.12` and `libjvm.so`, but not `monorail`.
        let is_named = |rest: &str| !rest.starts_with(|it: char| it.is_alphabetic() || it == '_');
        RUNTIMES
            .iter()
            .any(|it| name.strip_prefix(it).is_some_and(is_named))
    })
}

impl Holdings {
    pub fn new() -> Self {
        Self {
            memory: Memory::default(),
            oom_kills_before: host::oom_kills(),
        }
    }

    /// Enters the leaks of a process that is over.
    pub fn close(&mut self, process: &Process, has_failed: bool, ledger: &mut Ledger) {
        add_peaks(&mut self.memory, process.board.peaks());
        let parting = match process.census.at_exit {
            false => Parting::CutShort,
            true if has_failed || has_collector(process) => Parting::Untidy,
            true => Parting::Orderly,
        };
        // An unrolled loop has several stacks for one line.
        let (mut lines, mut by_line) = (Vec::<(Tally, _)>::new(), FxHashMap::default());
        for tally in &process.census.tallies {
            let stack = process
                .board
                .stack(tally.born.stack)
                .place(&process.modules);
            let stack = ledger.places.locate(&stack).stack;
            let spots = crate::ledger::spots(&stack);
            match by_line.entry((tally.born.call, &tally.noun, spots)) {
                Entry::Occupied(index) => {
                    let index: usize = *index.get();
                    lines[index].0.merge(tally)
                }
                Entry::Vacant(slot) => {
                    slot.insert(lines.len());
                    lines.push((tally.clone(), stack));
                }
            }
        }
        let tallies = lines.iter().map(|(tally, _)| tally.clone()).collect();
        for (site, fault) in leak::judge(tallies, parting) {
            ledger.add(&process.draft(&fault, fault.stance(), Some(site)));
        }
        let unreleased = lines.into_iter().map(|(tally, stack)| Unreleased {
            call: tally.born.call.name().into(),
            kind: tally.noun,
            count: tally.count,
            bytes: tally.bytes,
            stack,
        });
        self.memory.unreleased.extend(unreleased);
    }

    /// The kernel tells its victim nothing, so the kill is inferred from its count of them.
    pub fn explain_kill(&self, exit: Exit, ledger: &mut Ledger) {
        if exit.signal() != Some(libc::SIGKILL) || host::oom_kills() <= self.oom_kills_before {
            return;
        }
        let rooms = host::rooms(Path::new("/"), "self").into_iter();
        let rooms = rooms.filter(|it| matches!(it.bound, HostBound::Cgroup | HostBound::Machine));
        let held = self.memory.devices.iter().map(|it| it.peak_created);
        let fault = Fault::from(HostMemoryFull::Killed {
            held: held.fold(self.memory.host_peak, u64::saturating_add),
            room: rooms.min_by_key(|it| it.limit),
        });
        ledger.add(&Draft::of_run(&fault));
    }
}
