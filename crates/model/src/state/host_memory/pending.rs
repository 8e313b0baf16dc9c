//! The transfers that the program has not seen end, by their commands and by their addresses.

use super::transfer::Transfer;
use super::transfer::TransferClass::{self, *};
use crate::span_index::SpanIndex;
use crate::state::order::{Command, VectorClock};
use crate::state::region::Range;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// A command's position, and a number that tells its transfers apart.
type TransferKey = (u64, u64, u64);
type TransferKeys = SmallVec<[TransferKey; 4]>;

#[derive(Default)]
pub struct Pending {
    all: BTreeMap<TransferKey, (Transfer, TransferClass)>,
    classes: [SpanIndex<TransferKey, ()>; 3],
    added: u64,
    /// How many steps the next sweep may take.
    credit: usize,
}

fn keys(chain: u64, numbers: RangeInclusive<u64>) -> RangeInclusive<TransferKey> {
    (chain, *numbers.start(), 0)..=(chain, *numbers.end(), u64::MAX)
}

impl Pending {
    pub const CLASSES: [TransferClass; 3] = [Destinations, Guarded, OtherSources];

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Transfer> {
        self.all.values().map(|(it, _)| it)
    }

    pub fn add(&mut self, new: Transfer, class: TransferClass) {
        self.added += 1;
        let (chain, number) = new.command.position();
        let key = (chain, number, self.added);
        self.classes[class as usize].entry(&new.range, key);
        self.all.insert(key, (new, class));
    }

    fn remove(&mut self, key: TransferKey) -> Option<Transfer> {
        let (transfer, class) = self.all.remove(&key)?;
        self.classes[class as usize].remove(&transfer.range, key);
        Some(transfer)
    }

    pub fn remove_first(&mut self) -> Option<Transfer> {
        self.remove(*self.all.first_key_value()?.0)
    }

    /// Drops those that are over, unless that would take more `steps` than callers have granted.
    pub fn sweep(&mut self, steps: usize) {
        self.credit += steps;
        if self.credit >= self.len() {
            self.credit = 0;
            for (key, (it, class)) in self.all.extract_if(.., |_, (it, _)| it.is_over()) {
                self.classes[class as usize].remove(&it.range, key);
            }
        }
    }

    pub fn overlapping(
        &self,
        class: TransferClass,
        range: &Range,
    ) -> impl Iterator<Item = &Transfer> {
        let keys = self.classes[class as usize].overlapping(range.clone());
        keys.filter_map(|key| Some(&self.all.get(&key)?.0))
    }

    /// Visits up to `most` of this class that overlap `range`, and takes out those that `take` wants.
    pub fn take_within(
        &mut self,
        class: TransferClass,
        range: &Range,
        most: usize,
        mut take: impl FnMut(&mut Transfer) -> bool,
    ) -> Vec<Transfer> {
        let keys = self.classes[class as usize].overlapping(range.clone());
        let mut keys: TransferKeys = keys.take(most).collect();
        keys.retain(|key| self.all.get_mut(key).is_some_and(|(it, _)| take(it)));
        keys.iter().filter_map(|key| self.remove(*key)).collect()
    }

    pub fn of(&mut self, command: &Command) -> impl Iterator<Item = &mut Transfer> {
        let (chain, number) = command.position();
        let transfers = self.all.range_mut(keys(chain, number..=number));
        transfers.map(|(_, (it, _))| it)
    }

    /// Visits those of these commands, on each chain from the latest back while `visit` returns true.
    pub fn each_among(
        &mut self,
        commands: &VectorClock,
        mut visit: impl FnMut(&mut Transfer) -> bool,
    ) {
        for (chain, numbers) in commands.in_flight() {
            let mut transfers = self.all.range_mut(keys(chain, numbers)).rev();
            transfers.all(|(_, (it, _))| visit(it));
        }
    }
}
