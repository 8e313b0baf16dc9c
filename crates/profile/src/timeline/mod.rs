//! Puts calls and commands in the order of their starts, for the [`sweep`].
//!
//! A call is told of when it returns, and its command's times come later still. A rule, too, may
//! learn only from a later call that an earlier one was needless. So each call waits in a window.

mod sweep;

pub use sweep::{Account, AccountId, Books, Pauses};

use crate::lines::LineId;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;
use sweep::{Role, Sweep, Work};

const WINDOW: usize = 1 << 18;

/// When a call began, and a number for its thread.
#[derive(Clone, Copy, PartialEq)]
pub struct CallKey(pub u64, pub u64);

/// Commands that are taken to last equally long: their line, and the magnitude of their size.
pub type Likeness = (LineId, u32);

pub struct Step {
    pub key: CallKey,
    pub end: u64,
    /// None for clwhy's own work.
    pub line: Option<LineId>,
    /// It returns only once a device has done something.
    pub waits: bool,
    /// It asks whether a command has ended.
    pub polls: bool,
    pub command: Option<Enqueued>,
}

pub struct Enqueued {
    pub queue: u64,
    pub likeness: Likeness,
    pub is_kernel: bool,
    /// The driver may yet have to compile or load its kernel.
    pub is_first: bool,
}

struct Entry {
    step: Step,
    ran: Option<Range<u64>>,
    accounts: SmallVec<[AccountId; 2]>,
}

#[derive(Default)]
pub struct Timeline {
    window: VecDeque<Entry>,
    /// How many commands were timed, and for how long they ran.
    timed: FxHashMap<Likeness, (u64, u64)>,
    /// When the latest command of each queue ends.
    queues: FxHashMap<u64, u64>,
    sweep: Sweep,
}

impl Timeline {
    pub fn add(&mut self, step: Step) {
        let is_earlier = |it: &Entry| it.step.key.0 <= step.key.0;
        let index = match self.window.back().is_none_or(is_earlier) {
            true => self.window.len(),
            false => self.window.partition_point(is_earlier),
        };
        let (ran, accounts) = Default::default();
        self.window.insert(
            index,
            Entry {
                step,
                ran,
                accounts,
            },
        );
        if self.window.len() > WINDOW {
            self.pass_on();
        }
    }

    pub fn add_own_work(&mut self, times: Range<u64>) {
        self.add(Step {
            key: CallKey(times.start, u64::MAX),
            end: times.end,
            line: None,
            waits: false,
            polls: false,
            command: None,
        });
    }

    fn find(&mut self, key: CallKey) -> Option<&mut Entry> {
        let end = match self.window.back()?.step.key.0 <= key.0 {
            true => self.window.len(),
            false => self.window.partition_point(|it| it.step.key.0 <= key.0),
        };
        let earlier = self.window.range_mut(..end).rev();
        (earlier.take_while(|it| it.step.key.0 == key.0)).find(|it| it.step.key == key)
    }

    pub fn note_times(&mut self, key: CallKey, times: Range<u64>) -> Option<()> {
        let entry = self.find(key)?;
        let likeness = entry.step.command.as_ref()?.likeness;
        entry.ran = Some(times.clone());
        let (count, sum) = self.timed.entry(likeness).or_default();
        (*count, *sum) = (*count + 1, sum.saturating_add(times.end - times.start));
        Some(())
    }

    pub fn open_account(&mut self) -> AccountId {
        self.sweep.open_account()
    }

    /// It has no effect once the call has left the window.
    pub fn charge(&mut self, call: CallKey, account: AccountId) {
        if let Some(entry) = self.find(call).filter(|it| !it.accounts.contains(&account)) {
            entry.accounts.push(account);
        }
    }

    /// An untimed command is taken to start as soon as it can, and to last as long as its like.
    fn place(&mut self, entry: &Entry, command: &Enqueued) -> Option<Range<u64>> {
        let (step, books) = (&entry.step, &mut self.sweep.books);
        let free = self.queues.entry(command.queue).or_default();
        books.commands += 1;
        let times = match (&entry.ran, self.timed.get(&command.likeness)) {
            (Some(times), _) => times.clone(),
            (None, Some((count, sum))) if step.waits => {
                books.estimated += 1;
                let start = step.end.saturating_sub(sum / count).max(step.key.0);
                start.max(*free).min(step.end)..step.end
            }
            (None, Some((count, sum))) => {
                books.estimated += 1;
                let start = step.end.max(*free);
                start..start.saturating_add(sum / count)
            }
            (None, None) => {
                books.unknown += 1;
                return None;
            }
        };
        *free = times.end;
        Some(times)
    }

    fn pass_on(&mut self) -> Option<()> {
        let entry = self.window.pop_front()?;
        let work = entry.step.command.as_ref().and_then(|command| {
            Some(Work {
                times: self.place(&entry, command)?,
                is_kernel: command.is_kernel,
                is_first: command.is_first && entry.ran.is_some(),
            })
        });
        let Entry { step, accounts, .. } = entry;
        if step.waits {
            // Estimates that are too long must not add up.
            self.queues.retain(|_, free| *free > step.key.0);
            self.queues
                .values_mut()
                .for_each(|free| *free = step.end.min(*free));
        }
        let role = Role {
            waits: step.waits,
            polls: step.polls,
        };
        match step.line {
            Some(line) => self
                .sweep
                .add_call(step.key.0..step.end, line, role, accounts, work),
            None => self.sweep.add_own_work(step.key.0..step.end),
        }
        Some(())
    }

    pub fn close(mut self, end: u64) -> Books {
        while self.pass_on().is_some() {}
        self.sweep.close(end)
    }
}

/// An account for each key, with what a rule notes of its calls.
pub struct Tallies<K, T>(IndexMap<K, (AccountId, T), FxBuildHasher>);

impl<K, T> Default for Tallies<K, T> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<K: Hash + Eq, T: Default> Tallies<K, T> {
    pub fn charge(&mut self, timeline: &mut Timeline, key: K, call: CallKey) -> &mut T {
        let open = || (timeline.open_account(), T::default());
        let (account, notes) = self.0.entry(key).or_insert_with(open);
        timeline.charge(call, *account);
        notes
    }

    pub fn account<'a>(&self, books: &'a Books, key: &K) -> Option<&'a Account> {
        Some(&books[self.0.get(key)?.0])
    }

    pub fn all<'a>(
        &'a self,
        books: &'a Books,
    ) -> impl Iterator<Item = (&'a K, &'a Account, &'a T)> {
        let all = self
            .0
            .iter()
            .map(|(key, (id, notes))| (key, &books[*id], notes));
        all.filter(|it| it.1.count > 0)
    }
}

#[cfg(test)]
mod tests;
