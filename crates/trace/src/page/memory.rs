//! Memory over time by creating line, in a bounded number of steps.
//!
//! When there are too many, those within one grain of time are summed up to the moment of the most
//! memory, and from there to the last. The curve is exact at the moments that are left, peaks included.

use crate::objects::CallLine;
use crate::observer::Change;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::collections::BTreeMap;
use std::rc::Rc;

const MOST_STEPS: usize = 40_000;
const MOST_LINES: usize = 2000;

/// A time, the index of a line, and by how many bytes its memory changes.
type Step = (u64, usize, i64);

#[derive(Default, Serialize)]
struct MemoryLine {
    place: String,
    caller: Option<String>,
    objects: u64,
    created: i64,
    /// The most that it has held, which need not be at the peak of all.
    most: i64,
    /// What its processes held when they ended.
    left: i64,
    #[serde(skip)]
    held: i64,
}

#[derive(Default, Serialize)]
pub struct Curve {
    lines: Vec<MemoryLine>,
    steps: Vec<Step>,
    #[serde(skip)]
    indices: FxHashMap<Rc<CallLine>, usize>,
    #[serde(skip)]
    grain: u64,
}

impl Curve {
    pub fn add(&mut self, change: &Change) {
        let index = self.index_of(change.place);
        let line = &mut self.lines[index];
        line.held = line.held.saturating_add(change.bytes);
        line.most = line.most.max(line.held);
        if change.is_earlier {
            line.most = line.held;
        } else if change.bytes > 0 {
            line.objects += 1;
            line.created = line.created.saturating_add(change.bytes);
        } else if change.is_leftover {
            line.left = line.left.saturating_sub(change.bytes);
        }
        let time = change.time.max(self.steps.last().map_or(0, |it| it.0));
        self.steps.push((time, index, change.bytes));
        if self.steps.len() > MOST_STEPS {
            self.steps = thinned(&self.steps, self.grain.max(1));
            while self.steps.len() > MOST_STEPS / 2 && self.grain < u64::MAX {
                self.grain = self.grain.saturating_mul(2).max(256);
                self.steps = thinned(&self.steps, self.grain);
            }
        }
    }

    fn index_of(&mut self, place: &Rc<CallLine>) -> usize {
        if let Some(index) = self.indices.get(place) {
            return *index;
        }
        if self.lines.len() < MOST_LINES {
            self.indices.insert(place.clone(), self.lines.len());
            self.lines.push(MemoryLine {
                place: place.line.clone(),
                caller: place.caller.clone(),
                ..MemoryLine::default()
            });
        } else if self.lines.len() == MOST_LINES {
            self.lines.push(MemoryLine {
                place: "further lines".into(),
                ..MemoryLine::default()
            });
        }
        self.lines.len() - 1
    }
}

fn thinned(steps: &[Step], grain: u64) -> Vec<Step> {
    let mut kept = Vec::new();
    for within in steps.chunk_by(|a, b| a.0 / grain == b.0 / grain) {
        let (mut level, mut taken, mut peak) = (0, 0, (0, 0));
        for moment in within.chunk_by(|a, b| a.0 == b.0) {
            level += moment.iter().map(|it| i128::from(it.2)).sum::<i128>();
            taken += moment.len();
            peak = peak.max((level, taken));
        }
        let (rise, fall) = within.split_at(peak.1);
        for part in [rise, fall] {
            let mut sums = BTreeMap::<usize, i64>::new();
            for (_, line, bytes) in part {
                let sum = sums.entry(*line).or_default();
                *sum = sum.saturating_add(*bytes);
            }
            let time = part.last().map_or(0, |it| it.0);
            let changed = sums.into_iter().filter(|it| it.1 != 0);
            kept.extend(changed.map(|(line, bytes)| (time, line, bytes)));
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn held_at(steps: &[Step], time: u64) -> [i64; 3] {
        let so_far = |line| steps.iter().filter(move |it| it.0 <= time && it.1 == line);
        [0, 1, 2].map(|line| so_far(line).map(|it| it.2).sum())
    }

    fn peak(steps: &[Step]) -> i64 {
        let totals = steps.iter().map(|it| held_at(steps, it.0).iter().sum());
        totals.fold(0, i64::max)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn a_thinned_curve_keeps_its_peak_and_is_exact_where_it_has_a_step(
            mut steps in proptest::collection::vec((0..200u64, 0..3usize, -50..60i64), 0..60),
            grain in 1..300u64,
        ) {
            steps.sort_by_key(|it| it.0);
            let few = thinned(&steps, grain);
            prop_assert!(few.len() as u64 <= 6 * (200 / grain + 1));
            prop_assert_eq!(peak(&few), peak(&steps));
            for time in few.iter().map(|it| it.0).chain([200]) {
                prop_assert_eq!(held_at(&few, time), held_at(&steps, time));
            }
        }
    }
}
