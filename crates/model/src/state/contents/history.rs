//! What has written one buffer, image or SVM block.

use super::ranges::Ranges;
use crate::state::kernel_facts::KernelFacts;
use crate::state::region::overlap;
use crate::{Site, lock};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

/// Memory that has gone to more kernel arguments than this counts as written.
const MOST_KERNEL_USES: usize = 6;

/// Sizes and ranges are in bytes, or in pixels for an image.
pub struct Contents {
    pub size: u64,
    /// The model's count of them when it was created.
    pub unseen_writes: u64,
    /// All of it is written, or may be. That is final, so it is read without the lock.
    settled: AtomicBool,
    history: Mutex<WriteHistory>,
}

#[derive(Default)]
pub struct WriteHistory {
    /// By transfers, fills and maps.
    pub written: Ranges,
    pub last_write: Option<Site>,
    pub kernel_uses: Vec<KernelUse>,
}

/// A kernel argument that the memory was given to. Only the source can tell if that wrote it.
pub struct KernelUse {
    pub kernel: Arc<KernelFacts>,
    pub index: u32,
    pub range: Range<u64>,
    pub site: Site,
}

impl WriteHistory {
    /// Stands for the kernel arguments that may have written `range`. None if there are none.
    pub fn kernel_uses_key(&self, range: &Range<u64>) -> Option<u64> {
        let mut hasher = None;
        for it in self.kernel_uses_of(range) {
            (it.kernel.identity, it.index).hash(hasher.get_or_insert_with(FxHasher::default));
        }
        hasher.map(|it| it.finish())
    }

    pub fn kernel_uses_of(&self, range: &Range<u64>) -> impl Iterator<Item = &KernelUse> {
        (self.kernel_uses.iter()).filter(|it| overlap(&it.range, range))
    }
}

impl Contents {
    #[inline]
    pub fn new(size: u64, unseen_writes: u64) -> Self {
        Self {
            size,
            unseen_writes,
            settled: AtomicBool::new(false),
            history: Mutex::default(),
        }
    }

    #[inline]
    pub fn is_settled(&self) -> bool {
        self.settled.load(Relaxed)
    }

    pub fn settle(&self) {
        self.settled.store(true, Relaxed);
    }

    pub fn history(&self) -> MutexGuard<'_, WriteHistory> {
        lock(&self.history)
    }

    pub fn write(&self, ranges: &[Range<u64>], site: Site) {
        let whole = 0..self.size;
        if ranges.contains(&whole) {
            return self.settle();
        }
        let mut history = self.history();
        ranges
            .iter()
            .for_each(|range| history.written.add(range.clone()));
        history.last_write = Some(site);
        if history.written.covers(&whole) {
            self.settle();
        }
    }

    pub fn give(&self, kernel: &Arc<KernelFacts>, index: u32, range: Range<u64>, site: Site) {
        let kernel_uses = &mut self.history().kernel_uses;
        let room = kernel_uses.len() < MOST_KERNEL_USES;
        let is_same = |it: &KernelUse| (it.kernel.identity, it.index) == (kernel.identity, index);
        match kernel_uses.iter_mut().find(|it| is_same(it)) {
            Some(known) if known.range.start <= range.start && range.end <= known.range.end => {}
            Some(known) => {
                known.range = known.range.start.min(range.start)..known.range.end.max(range.end)
            }
            None if room => kernel_uses.push(KernelUse {
                kernel: kernel.clone(),
                index,
                range,
                site,
            }),
            None => self.settle(),
        }
    }
}
