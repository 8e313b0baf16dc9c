//! What an instrumented kernel has reported of one launch, grouped by likely mistake.

use super::incident::{AccessedMemory, FaultyAccess, Incident, LaunchFacts, QuotedSite, WorkItems};
use crate::state::launching::EarlierWrite;
use crate::state::launching::Launching;
use clwhy_launch::instrumented::{
    BoundArgument, InstrumentedKernel, InstrumentedProgram, Region, ReportEntry, Role, SourceLine,
    Wrong,
};
use clwhy_launch::program::Translation;
use std::sync::Arc;

/// A generated source can be one line.
const LONGEST_LINE: usize = 2000;

pub struct LaunchReport<'a> {
    pub entries: &'a [ReportEntry],
    pub launching: &'a Launching,
    pub instrumented: &'a InstrumentedProgram,
    pub kernel: &'a InstrumentedKernel,
    pub units: &'a [Translation],
    /// Among the launches of kernels of this name, from 1.
    pub number: u64,
    pub was_stuck: bool,
    /// By argument: what had written its memory before the launch.
    pub writes: &'a [Arc<[EarlierWrite]>],
    /// Reads an included file.
    pub read_file: fn(&str) -> Option<Vec<u8>>,
}

impl LaunchReport<'_> {
    pub(super) fn is_null(&self, region: Region) -> bool {
        let Region::Argument(index) = region else {
            return region == Region::Null;
        };
        let launch = &self.launching.launch;
        self.kernel.bound_argument(launch, index as usize) == BoundArgument::Null
    }

    /// The faults of the rule whose numbers `pick` finds.
    pub(super) fn gather<Numbers, Rule>(
        &self,
        rule: fn(Incident<Numbers>) -> Rule,
        pick: impl Fn(&ReportEntry) -> Option<Numbers>,
    ) -> Vec<Rule> {
        let mut incidents: Vec<(&ReportEntry, Incident<Numbers>)> = Vec::new();
        for fault in self.entries {
            let Some(access) = pick(fault).and_then(|numbers| self.access(fault, numbers)) else {
                continue;
            };
            let is_akin = |(first, incident): &&mut (&ReportEntry, Incident<Numbers>)| {
                let is_same_kind = incident.first.source.writes() == access.source.writes();
                let is_same_memory = first.region == fault.region;
                let by_same_items = incident.first.work_items == access.work_items;
                match fault.wrong {
                    Wrong::Barrier => true,
                    Wrong::Race { .. } => is_same_memory,
                    _ => is_same_kind && (is_same_memory || by_same_items),
                }
            };
            match incidents.iter_mut().find(is_akin) {
                Some((_, incident)) => incident.others.push(access),
                None => incidents.push((
                    fault,
                    Incident {
                        launch: self.launch(),
                        first: access,
                        others: Vec::new(),
                    },
                )),
            }
        }
        incidents.into_iter().map(|it| rule(it.1)).collect()
    }

    fn launch(&self) -> LaunchFacts {
        let launch = &self.launching.launch;
        let both = self.kernel.parameters.iter().zip(&launch.arguments);
        let values = both
            .filter(|(parameter, _)| parameter.role == Role::Value && !parameter.name.is_empty());
        let values =
            values.filter_map(|(parameter, it)| Some((parameter.name.clone(), it.passed.count()?)));
        LaunchFacts {
            kernel: self.kernel.name.clone(),
            number: self.number,
            was_stuck: self.was_stuck,
            range: launch.range,
            values: values.collect(),
        }
    }

    fn access<Numbers>(
        &self,
        fault: &ReportEntry,
        numbers: Numbers,
    ) -> Option<FaultyAccess<Numbers>> {
        Some(FaultyAccess {
            source: self.source(fault.site)?,
            target: self.target(fault.region).unwrap_or(AccessedMemory::Unnamed),
            work_items: WorkItems {
                first: fault.first_item,
                last: fault.last_item,
                count: fault.items,
            },
            numbers,
        })
    }

    pub(super) fn target(&self, region: Region) -> Option<AccessedMemory> {
        match region {
            Region::Argument(index) => {
                let parameter = self.kernel.parameters.get(index as usize)?;
                Some(AccessedMemory::Argument {
                    index: self.kernel.argument_of(index),
                    name: parameter.name.clone(),
                    space: match parameter.role {
                        Role::Pointer(space) => Some(space),
                        _ => None,
                    },
                    memory: self.launching.memory.get(index as usize)?.clone(),
                    set: *self.launching.set_at.get(index as usize)?,
                })
            }
            Region::Variable(index) => (self.instrumented.variables.get(index as usize).cloned())
                .map(AccessedMemory::Variable),
            Region::Null | Region::Unknown => None,
        }
    }

    pub(super) fn source(&self, site: u32) -> Option<QuotedSite> {
        let site = self.instrumented.sites.get(site as usize)?.clone();
        let line_text = self.line_text(&site.place).unwrap_or_default();
        Some(QuotedSite { site, line_text })
    }

    fn line_text(&self, place: &SourceLine) -> Option<String> {
        let unit = self.units.get(place.unit as usize);
        let embedded = |file: &String| unit?.headers.iter().find(|it| it.0 == *file);
        let text = match place.file.as_ref().map(|file| (file, embedded(file))) {
            None => &unit?.source,
            Some((_, Some((_, header)))) => header,
            Some((file, None)) => &(self.read_file)(file)?,
        };
        let mut lines = text.split(|it| *it == b'\n');
        let line = lines.nth(place.line.checked_sub(1)? as usize)?;
        let line = String::from_utf8_lossy(&line[..line.len().min(LONGEST_LINE)]);
        Some(line.trim_end().to_owned())
    }
}
