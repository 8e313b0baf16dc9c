//! Whether an instrumented kernel may run in the place of the original, or must run on copies.
//!
//! A compiler may round its arithmetic differently or get it wrong, and so may the rewriter. It
//! runs alone only on the evidence of launches in which both gave the same bits.

use clwhy_model::lock;
use rustc_hash::FxHashSet;
use std::sync::Mutex;

/// So many launches must have agreed.
const PROBATION: u64 = 4;
/// Other numbers may lead into other code, so each new set is compared, up to this many.
const MOST_SETS_OF_NUMBERS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunMode {
    Alone,
    /// On copies, which are then compared with the results of the original.
    Compared,
    /// On copies, for good.
    OnCopies,
    /// It has effects that copies do not hold.
    Never,
}

/// Of one build of an instrumented kernel.
#[derive(Default)]
pub struct Agreement(Mutex<Evidence>);

#[derive(Default)]
struct Evidence {
    launches: u64,
    agreements: u64,
    /// A hash of the sizes and values of each launch that agreed.
    numbers: FxHashSet<u64>,
    launches_alone: u64,
    settled: Option<RunMode>,
}

impl Agreement {
    /// For the next launch, whose sizes and values have this hash.
    pub fn mode(&self, numbers: u64) -> RunMode {
        let mut it = lock(&self.0);
        it.launches += 1;
        let is_familiar = it.numbers.len() >= MOST_SETS_OF_NUMBERS || it.numbers.contains(&numbers);
        // The data changes too, so some later launches are still compared.
        match it.settled {
            Some(mode) => mode,
            None if it.agreements < PROBATION || !is_familiar || it.launches.is_power_of_two() => {
                RunMode::Compared
            }
            None => {
                it.launches_alone += 1;
                RunMode::Alone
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

    /// It runs in this mode from now on. The first time, gives how many launches it has run alone.
    pub fn settle(&self, mode: RunMode) -> Option<u64> {
        let mut it = lock(&self.0);
        let is_first = it.settled.replace(mode).is_none();
        is_first.then_some(it.launches_alone)
    }
}
