//! Whether an instrumented kernel may run in the place of the original, or must run on copies
//! beside it.
//!
//! A compiler may round an instrumented kernel's arithmetic differently or get it wrong, and so may
//! the rewriter.
//! An instrumented kernel runs alone only on the evidence of launches in which both gave the same
//! bits.

use clwhy_model::lock;
use rustc_hash::FxHashSet;
use std::sync::Mutex;

/// So many launches must have agreed.
const PROBATION: u64 = 4;
/// Other numbers may lead into other code, so each new set is compared, up to this many.
const MOST_SETS_OF_NUMBERS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Alone,
    /// Beside the original, and then compared with it.
    Compared,
    /// Beside the original, for good.
    Beside,
    /// It has effects that copies do not hold.
    Never,
}

/// Of one build of an instrumented kernel.
#[derive(Default)]
pub struct Trust(Mutex<Evidence>);

#[derive(Default)]
struct Evidence {
    launches: u64,
    agreements: u64,
    /// A hash of the sizes and values of each launch that agreed.
    numbers: FxHashSet<u64>,
    launches_alone: u64,
    settled: Option<Way>,
}

impl Trust {
    /// For the next launch, whose sizes and values have this hash.
    pub fn way(&self, numbers: u64) -> Way {
        let mut it = lock(&self.0);
        it.launches += 1;
        let is_familiar = it.numbers.len() >= MOST_SETS_OF_NUMBERS || it.numbers.contains(&numbers);
        // The data changes too, so some later launches are still compared.
        match it.settled {
            Some(way) => way,
            None if it.agreements < PROBATION || !is_familiar || it.launches.is_power_of_two() => {
                Way::Compared
            }
            None => {
                it.launches_alone += 1;
                Way::Alone
            }
        }
    }

    pub fn note_agreement(&self, numbers: u64) {
        let mut it = lock(&self.0);
        it.agreements += 1;
        if it.numbers.len() < MOST_SETS_OF_NUMBERS {
            it.numbers.insert(numbers);
        }
    }

    /// It goes this way from now on. The first time, gives how many launches it has run alone.
    pub fn settle(&self, way: Way) -> Option<u64> {
        let mut it = lock(&self.0);
        it.settled
            .replace(way)
            .is_none()
            .then_some(it.launches_alone)
    }
}
