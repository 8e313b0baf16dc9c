//! Turns what an instrumented kernel noted in one launch into faults, one for each likely mistake.

use crate::rules::kernels::barrier_divergence::BarrierDivergence;
use crate::rules::kernels::image_bounds::{ImageBounds, Pixel};
use crate::rules::kernels::image_function::ImageFunction;
use crate::rules::kernels::incident::{Crowd, Deed, Grid, Incident, Position, Spot, Target};
use crate::rules::kernels::inner_array_index::{InnerArrayIndex, Subscript};
use crate::rules::kernels::misaligned_access::{MisalignedAccess, Misalignment};
use crate::rules::kernels::null_access::NullAccess;
use crate::rules::kernels::out_of_bounds::{OutOfBounds, Overrun};
use crate::rules::kernels::read_only_write::ReadOnlyWrite;
use crate::rules::kernels::unwritten_value::UnwrittenValue;
use crate::rules::kernels::work_item_race::{Rival, WorkItemRace};
use crate::state::launching::Launching;
use crate::{Fault, Site};
use clwhy_launch::instrumented::{
    self, Action, InstrumentedKernel, InstrumentedProgram, Launch, Region, Role, SourceLine, Wrong,
};
use clwhy_launch::program::Translation;
use clwhy_launch::usage::Passed;

/// A generated source can be one line.
const LONGEST_LINE: usize = 2000;

/// Reads a file that this source includes.
pub type ReadFile = fn(&Translation, &str) -> Option<Vec<u8>>;

pub struct Case<'a> {
    pub launching: &'a Launching,
    pub launch: &'a Launch,
    pub instrumented: &'a InstrumentedProgram,
    pub kernel: &'a InstrumentedKernel,
    pub units: &'a [Translation],
    /// By argument: the call that gave it a size of local memory, or NULL.
    pub set_at: &'a [Option<Site>],
    pub read_file: ReadFile,
}

impl Case<'_> {
    pub fn explain(&self, noted: Vec<instrumented::ReportEntry>) -> Vec<(Site, Fault)> {
        let all = without_echoes(self.instrumented, noted);
        let at = |offset, element| Position { offset, element };
        let mut faults = Vec::new();
        let mut add = |more: Vec<Fault>| faults.extend(more);
        add(self.gather(&all, NullAccess, |it| match it.wrong {
            Wrong::OutOfBounds {
                offset, element, ..
            } if self.is_null(it.region) => Some(at(offset, element)),
            _ => None,
        }));
        add(self.gather(&all, OutOfBounds, |it| match it.wrong {
            Wrong::OutOfBounds {
                offset,
                bytes,
                element,
                size,
                reach,
            } if !self.is_null(it.region) => Some(Overrun {
                at: at(offset, element),
                bytes,
                size,
                reach: Some(reach.into()).filter(|it| *it > size && reach < u32::MAX),
            }),
            _ => None,
        }));
        add(self.gather(&all, InnerArrayIndex, |it| match it.wrong {
            Wrong::Subscript { index, length } => Some(Subscript { index, length }),
            _ => None,
        }));
        add(self.gather(&all, ReadOnlyWrite, |it| match it.wrong {
            Wrong::WritesReadOnly { offset, element } => Some(at(offset, element)),
            _ => None,
        }));
        add(self.gather(&all, MisalignedAccess, |it| match it.wrong {
            Wrong::Misaligned { offset, alignment } => Some(Misalignment { offset, alignment }),
            _ => None,
        }));
        add(self.gather(&all, ImageBounds, |it| match it.wrong {
            Wrong::OutsideImage { at, extent } => Some(Pixel { at, extent }),
            _ => None,
        }));
        add(self.gather(&all, ImageFunction, |it| {
            (it.wrong == Wrong::ImageType).then_some(())
        }));
        add(self.gather(&all, BarrierDivergence, |it| {
            (it.wrong == Wrong::Barrier).then_some(())
        }));
        add(self.gather(&all, UnwrittenValue, |it| match it.wrong {
            Wrong::Unwritten { offset, element } => Some(at(offset, element)),
            _ => None,
        }));
        add(self.gather(&all, WorkItemRace, |it| match it.wrong {
            Wrong::Race {
                offset,
                element,
                other_site,
                other_item,
                same_group,
            } => Some(Rival {
                at: at(offset, element),
                spot: self.spot(other_site)?,
                item: other_item,
                same_group,
            }),
            _ => None,
        }));
        faults
            .into_iter()
            .map(|it| (self.launching.site, it))
            .collect()
    }

    fn is_null(&self, region: Region) -> bool {
        match region {
            Region::Argument(index) => {
                self.launch.arguments.get(index as usize) == Some(&instrumented::Given::Null)
            }
            _ => region == Region::Null,
        }
    }

    /// The faults of the rule whose numbers `pick` finds.
    fn gather<Numbers, Rule: Into<Fault>>(
        &self,
        all: &[instrumented::ReportEntry],
        rule: fn(Incident<Numbers>) -> Rule,
        pick: impl Fn(&instrumented::ReportEntry) -> Option<Numbers>,
    ) -> Vec<Fault> {
        let mut incidents: Vec<(&instrumented::ReportEntry, Incident<Numbers>)> = Vec::new();
        for fault in all {
            let Some(deed) = pick(fault).and_then(|numbers| self.deed(fault, numbers)) else {
                continue;
            };
            let is_akin =
                |(first, incident): &&mut (&instrumented::ReportEntry, Incident<Numbers>)| {
                    let is_same_kind = incident.first.spot.writes() == deed.spot.writes();
                    match fault.wrong {
                        Wrong::Barrier => true,
                        Wrong::Race { .. } => first.region == fault.region,
                        _ => {
                            is_same_kind
                                && (first.region == fault.region
                                    || incident.first.crowd == deed.crowd)
                        }
                    }
                };
            match incidents.iter_mut().find(is_akin) {
                Some((_, incident)) => incident.others.push(deed),
                None => incidents.push((
                    fault,
                    Incident {
                        grid: self.grid(),
                        first: deed,
                        others: Vec::new(),
                    },
                )),
            }
        }
        incidents.into_iter().map(|it| rule(it.1).into()).collect()
    }

    fn grid(&self) -> Grid {
        let numbers = &self.launching.numbers;
        let passed = self.kernel.parameters.iter().zip(&numbers.arguments);
        let values = passed.filter_map(|(parameter, passed)| match (parameter.role, passed) {
            (Role::Value, Passed::Bits(bits)) => Some((parameter.name.clone(), *bits)),
            _ => None,
        });
        Grid {
            kernel: self.kernel.name.clone(),
            dimensions: (numbers.dimensions as usize).clamp(1, 3),
            offset: self.launch.offset,
            global: self.launch.global,
            local: self.launch.local,
            values: values.collect(),
        }
    }

    fn deed<Numbers>(
        &self,
        fault: &instrumented::ReportEntry,
        numbers: Numbers,
    ) -> Option<Deed<Numbers>> {
        Some(Deed {
            spot: self.spot(fault.site)?,
            target: self.target(fault.region).unwrap_or(Target::Unnamed),
            crowd: Crowd {
                first: fault.first_item,
                last: fault.last_item,
                count: fault.items,
            },
            numbers,
        })
    }

    fn target(&self, region: Region) -> Option<Target> {
        match region {
            Region::Argument(index) => {
                let parameter = self.kernel.parameters.get(index as usize)?;
                Some(Target::Argument {
                    index,
                    name: parameter.name.clone(),
                    space: match parameter.role {
                        Role::Pointer(space) => Some(space),
                        _ => None,
                    },
                    memory: self.launching.memory.get(index as usize)?.clone(),
                    set: *self.set_at.get(index as usize)?,
                })
            }
            Region::Variable(index) => {
                (self.instrumented.variables.get(index as usize).cloned()).map(Target::Variable)
            }
            Region::Null | Region::Unknown => None,
        }
    }

    fn spot(&self, site: u32) -> Option<Spot> {
        let site = self.instrumented.sites.get(site as usize)?.clone();
        let line_text = self.line_text(&site.place).unwrap_or_default();
        Some(Spot { site, line_text })
    }

    fn line_text(&self, place: &SourceLine) -> Option<String> {
        let unit = self.units.get(place.unit as usize)?;
        let embedded = |file: &String| unit.headers.iter().find(|it| it.0 == *file);
        let text = match place.file.as_ref().map(|file| (file, embedded(file))) {
            None => &unit.source,
            Some((_, Some((_, header)))) => header,
            Some((file, None)) => &(self.read_file)(unit, file)?,
        };
        let line = text
            .split(|it| *it == b'\n')
            .nth(place.line.checked_sub(1)? as usize)?;
        let line = String::from_utf8_lossy(&line[..line.len().min(LONGEST_LINE)]);
        Some(line.trim_end().to_owned())
    }
}

/// Leaves out the faults that only follow from another, and puts the rest in a steady order.
fn without_echoes(
    instrumented: &InstrumentedProgram,
    all: Vec<instrumented::ReportEntry>,
) -> Vec<instrumented::ReportEntry> {
    let diverges = all.iter().any(|it| it.wrong == Wrong::Barrier);
    let overruns = |region| {
        let mut of_it = all.iter().filter(|it| it.region == region);
        of_it.any(|it| {
            matches!(
                it.wrong,
                Wrong::OutOfBounds { .. } | Wrong::Misaligned { .. }
            )
        })
    };
    let races_across_groups = |region| {
        let mut of_it = all.iter().filter(|it| it.region == region);
        of_it.any(|it| {
            matches!(
                it.wrong,
                Wrong::Race {
                    same_group: false,
                    ..
                }
            )
        })
    };
    let is_echo = |fault: &&instrumented::ReportEntry| match fault.wrong {
        // A barrier would mend only the part that lies within a group.
        Wrong::Race { same_group, .. } => {
            diverges || same_group && races_across_groups(fault.region)
        }
        Wrong::Unwritten { .. } => diverges || overruns(fault.region),
        Wrong::Subscript { .. } => overruns(fault.region),
        _ => false,
    };
    let kept = all.iter().filter(|it| !is_echo(it));
    let mut kept: Vec<_> = kept
        .map(|it| from_the_readers_side(instrumented, *it))
        .collect();
    let rival = |fault: &instrumented::ReportEntry| match fault.wrong {
        Wrong::Race { other_site, .. } => Some((fault.site, other_site)),
        _ => None,
    };
    let place = |site: u32| {
        instrumented
            .sites
            .get(site as usize)
            .map(|it| (it.place.unit, it.place.line))
    };
    kept.sort_by_key(|it| (place(it.site), it.site, rival(it)));
    kept.dedup_by_key(|it| rival(it).ok_or((it.site, it.wrong)));
    kept
}

/// Either side of a race may notice it. It is told at the read, which gets the wrong value.
fn from_the_readers_side(
    instrumented: &InstrumentedProgram,
    mut fault: instrumented::ReportEntry,
) -> instrumented::ReportEntry {
    let rank = |site: u32| {
        (
            instrumented
                .sites
                .get(site as usize)
                .map(|it| it.action == Action::Read),
            site,
        )
    };
    if let Wrong::Race {
        other_site,
        other_item: Some(other_item),
        ..
    } = &mut fault.wrong
        && rank(*other_site) > rank(fault.site)
    {
        std::mem::swap(other_site, &mut fault.site);
        std::mem::swap(other_item, &mut fault.first_item);
        fault.last_item = fault.first_item;
    }
    fault
}
