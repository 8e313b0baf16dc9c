//! The deferred checks that were sent, and those that wait to be.

use crate::{Fault, FindingId, Site, lock};
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const RECENT: usize = 1024;

/// A program that builds kernels without end must not grow this without end.
const MOST_REMEMBERED: usize = 1 << 16;

const ID_MASK: u64 = 0xFFFF;

/// The checks that have been sent, by their hash.
pub struct DeferredKeys {
    /// Read without a lock: the hash's upper bits, and the finding's id in the rest.
    recent: Box<[AtomicU64]>,
    all: Mutex<FxHashMap<u64, u64>>,
}

impl Default for DeferredKeys {
    fn default() -> Self {
        Self {
            recent: (0..RECENT).map(|_| AtomicU64::new(0)).collect(),
            all: Mutex::default(),
        }
    }
}

impl DeferredKeys {
    fn slot(&self, hash: u64) -> &AtomicU64 {
        &self.recent[hash as usize % RECENT]
    }

    #[inline]
    pub fn find(&self, hash: u64) -> Option<FindingId> {
        let mut entry = self.slot(hash).load(Relaxed);
        if (entry ^ hash) & !ID_MASK != 0 {
            entry = *lock(&self.all).get(&hash)?;
            self.slot(hash).store(entry, Relaxed);
        }
        Some(FindingId(entry & ID_MASK))
    }

    pub fn add(&self, hash: u64, finding: FindingId) {
        let entry = hash & !ID_MASK | finding.0.min(ID_MASK);
        self.slot(hash).store(entry, Relaxed);
        let mut all = lock(&self.all);
        if all.len() >= MOST_REMEMBERED {
            all.clear();
        }
        all.insert(hash, entry);
    }
}

type HeldCheck = (u64, (Site, Fault));

/// By the serial number of their context and their key, each with its number in turn.
#[derive(Default)]
pub struct HeldChecks(Mutex<FxHashMap<(u64, u64), HeldCheck>>, AtomicU64);

impl HeldChecks {
    pub fn add(&self, context: u64, key: u64, fault: impl FnOnce() -> (Site, Fault)) {
        let held = lock(&self.0);
        if held.len() < MOST_REMEMBERED && !held.contains_key(&(context, key)) {
            drop(held);
            let turn = self.1.fetch_add(1, Relaxed);
            let fault = fault();
            lock(&self.0).insert((context, key), (turn, fault));
        }
    }

    /// With their keys, oldest first.
    pub fn take(&self, context: u64) -> impl Iterator<Item = (u64, (Site, Fault))> {
        let mut taken = Vec::from_iter(lock(&self.0).extract_if(|(it, _), _| *it == context));
        taken.sort_by_key(|(_, (turn, _))| *turn);
        taken.into_iter().map(|((_, key), (_, fault))| (key, fault))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sweep::injected_failure::InjectedFailure;

    #[test]
    fn a_contexts_held_checks_keep_their_order_when_another_context_takes_its_own() {
        let held = HeldChecks::default();
        let add = |context, key| held.add(context, key, || (Site::ANY, InjectedFailure.into()));
        add(1, 10);
        add(1, 11);
        add(2, 20);
        assert_eq!(held.take(1).count(), 2);
        add(2, 21);
        assert_eq!(Vec::from_iter(held.take(2).map(|it| it.0)), [20, 21]);
    }
}
