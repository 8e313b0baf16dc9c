//! The transfers that the program has not seen end, by their commands and by their addresses.

use super::transfer::Transfer;
use super::transfer::TransferClass::{self, *};
use crate::span_index::SpanIndex;
use crate::state::order::{Command, VectorClock};
use crate::state::region::Range;
use slab::Slab;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// A command's position, and the index of one of its transfers.
type CommandKey = (u64, u64, usize);
type Indices = SmallVec<[usize; 4]>;

#[derive(Default)]
pub struct Pending {
    all: Slab<(Transfer, TransferClass)>,
    by_command: BTreeSet<CommandKey>,
    classes: [SpanIndex<usize, ()>; 3],
    /// How many steps the next sweep may take.
    credit: usize,
}

fn key(command: &Command, index: usize) -> CommandKey {
    let (chain, number) = command.position();
    (chain, number, index)
}

fn keys(chain: u64, numbers: RangeInclusive<u64>) -> RangeInclusive<CommandKey> {
    (chain, *numbers.start(), 0)..=(chain, *numbers.end(), usize::MAX)
}

impl Pending {
    pub const CLASSES: [TransferClass; 3] = [Destinations, Guarded, OtherSources];

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Transfer> {
        self.by_command.iter().map(|it| &self.all[it.2].0)
    }

    pub fn add(&mut self, new: Transfer, class: TransferClass) {
        let index = self.all.vacant_key();
        self.classes[class as usize].entry(&new.range, index);
        self.by_command.insert(key(&new.command, index));
        self.all.insert((new, class));
    }

    fn remove(&mut self, index: usize) -> Transfer {
        let (transfer, class) = self.all.remove(index);
        self.classes[class as usize].remove(&transfer.range, index);
        self.by_command.remove(&key(&transfer.command, index));
        transfer
    }

    pub fn remove_first(&mut self) -> Option<Transfer> {
        Some(self.remove(self.by_command.first()?.2))
    }

    /// Drops those that are over, unless that would take more `steps` than callers have granted.
    pub fn sweep(&mut self, steps: usize) {
        self.credit += steps;
        if self.credit >= self.len() {
            self.credit = 0;
            let over = self
                .by_command
                .extract_if(.., |it| self.all[it.2].0.is_over());
            for (.., index) in over.collect::<SmallVec<[_; 4]>>() {
                self.remove(index);
            }
        }
    }

    /// Adds up to `most` to `found`.
    #[inline]
    fn find(&self, class: TransferClass, range: &Range, most: usize, found: &mut Indices) {
        let index = &self.classes[class as usize];
        if index.may_overlap(range) {
            (index.overlapping(range.clone()).take(most)).for_each(|it| found.push(it));
        }
    }

    fn find_in_each_class(&self, range: &Range, most: usize) -> Indices {
        let mut found = Indices::new();
        for class in Self::CLASSES {
            self.find(class, range, most, &mut found);
        }
        found
    }

    pub fn any_within(
        &self,
        class: TransferClass,
        range: &Range,
        test: impl Fn(&Transfer) -> bool,
    ) -> bool {
        let index = &self.classes[class as usize];
        index.may_overlap(range)
            && index
                .overlapping(range.clone())
                .any(|it| test(&self.all[it].0))
    }

    /// Visits up to `most` of each class that overlap `range`.
    pub fn each_within(
        &mut self,
        range: &Range,
        most: usize,
        mut visit: impl FnMut(&mut Transfer),
    ) {
        for index in self.find_in_each_class(range, most) {
            visit(&mut self.all[index].0);
        }
    }

    /// Takes out those of this class that overlap `range`.
    pub fn take_within(&mut self, class: TransferClass, range: &Range) -> Vec<Transfer> {
        let mut found = Indices::new();
        self.find(class, range, usize::MAX, &mut found);
        found.into_iter().map(|index| self.remove(index)).collect()
    }

    /// Drops those that `new` covers, among up to `most` of each class. It takes the place of one
    /// with its own addresses and class, and is otherwise handed back.
    pub fn replace_within(
        &mut self,
        new: Transfer,
        most: usize,
        is_covered: impl Fn(&Transfer, &Transfer) -> bool,
    ) -> Option<Transfer> {
        let mut place = None;
        for index in self.find_in_each_class(&new.range, most) {
            match &self.all[index] {
                (old, _) if !is_covered(old, &new) => {}
                (old, class)
                    if place.is_none() && (&old.range, *class) == (&new.range, new.class()) =>
                {
                    place = Some(index)
                }
                _ => _ = self.remove(index),
            }
        }
        let Some(index) = place else { return Some(new) };
        let old = &mut self.all[index].0;
        self.by_command.remove(&key(&old.command, index));
        self.by_command.insert(key(&new.command, index));
        *old = new;
        None
    }

    pub fn each_of(&mut self, command: &Command, mut visit: impl FnMut(&mut Transfer)) {
        let (chain, number) = command.position();
        for (.., index) in self.by_command.range(keys(chain, number..=number)) {
            visit(&mut self.all[*index].0);
        }
    }

    /// Visits those of these commands, on each chain from the latest back while `visit` returns true.
    pub fn each_among(
        &mut self,
        commands: &VectorClock,
        mut visit: impl FnMut(&mut Transfer) -> bool,
    ) {
        for (chain, numbers) in commands.in_flight() {
            let mut keys = self.by_command.range(keys(chain, numbers)).rev();
            keys.all(|(.., index)| visit(&mut self.all[*index].0));
        }
    }
}
