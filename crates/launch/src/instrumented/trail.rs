//! The steps of one work-item, as an instrumented kernel has noted them.

use super::layout::TRAIL_TIMES;
use super::{CheckSite, InstrumentedProgram, Place};
use crate::number::NumberType;
use serde::{Deserialize, Serialize};

/// An assignment or a branch in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Its text is what is assigned, or the condition.
    pub site: CheckSite,
    pub kind: StepKind,
    pub value: NumberType,
    /// Counted in words from the start of the trail.
    pub start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepKind {
    Number,
    /// Its place is where it points.
    Pointer,
    Condition,
    Switch,
    Return,
}

/// One time that the work-item took a step.
#[derive(Debug)]
pub struct Footstep<'a> {
    /// Counted over all steps from 1. Those that are missing were not kept.
    pub time: u64,
    pub step: &'a Step,
    pub place: Place,
    pub value: &'a [u8],
}

impl Step {
    fn slot_words(&self) -> usize {
        4 + self.value.size().div_ceil(4) as usize
    }

    /// Where the next step starts.
    pub fn end(&self) -> usize {
        self.start + 2 + (TRAIL_TIMES + 1) * self.slot_words()
    }
}

impl InstrumentedProgram {
    /// In the order in which they were taken.
    pub fn trail<'a>(&'a self, report: &'a [u8]) -> Vec<Footstep<'a>> {
        let mut all = Vec::new();
        for step in &self.steps {
            let words = [step.start + 2, step.end()].map(|it| 4 * (self.trail_start() + it));
            let slots = report.get(words[0]..words[1]).unwrap_or_default();
            all.extend(slots.chunks(4 * step.slot_words()).filter_map(|slot| {
                let (time, rest) = slot.split_first_chunk()?;
                let (place, value) = rest.split_first_chunk()?;
                let time = Some(u64::from_le_bytes(*time)).filter(|it| *it > 0)?;
                Some(Footstep {
                    time,
                    step,
                    place: Place::from(u64::from_le_bytes(*place)),
                    value,
                })
            }));
        }
        all.sort_by_key(|it| it.time);
        all
    }
}
