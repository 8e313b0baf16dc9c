//! The accesses to memory that may still be in flight, among which races are looked for.

mod archive;
mod area;
mod history;
mod journal;
mod part;
mod pending;

pub use area::Area;
pub use history::AccessHistory;
pub use journal::AccessKey;
pub use part::{StoragePart, StorageView, ViewKind};
pub use pending::{PendingAccess, Role};

use crate::lock;
use clwhy_api::Address;
use clwhy_api::constants::*;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

#[derive(Default)]
pub struct MemoryRaces {
    /// Only that of the object that holds the bytes is used.
    pub history: AccessHistory,
    /// Of an image that is made from a buffer.
    pub row_pitch: OnceLock<u64>,
    /// A command other than a map has touched it, so it is not just pinned host memory.
    pub has_worked: AtomicBool,
    pub has_destructor: AtomicBool,
    /// The pointer of its latest unmap.
    pub latest_unmapped: AtomicU64,
}

#[derive(Default)]
pub struct ProcessRaces {
    pub host: AccessHistory,
    /// Conflicts that wait for a user event, by their two places.
    pub postponed: Mutex<BTreeMap<u64, VecDeque<[PendingAccess; 2]>>>,
    /// Two objects have been given the same host memory.
    pub has_sharers: AtomicBool,
}

#[derive(Default)]
pub struct ContextRaces {
    pub svm: Mutex<BTreeMap<Address, Arc<BlockRaces>>>,
    /// One for each in-order queue that it has had, and two for any other.
    width: AtomicU32,
}

pub struct BlockRaces {
    pub history: AccessHistory,
    pub fine_grained: bool,
}

impl MemoryRaces {
    #[inline]
    pub fn is_unused(&self) -> bool {
        self.history.is_empty()
    }
}

impl ContextRaces {
    pub fn note_queue(&self, in_order: bool) {
        self.width.fetch_add(if in_order { 1 } else { 2 }, Relaxed);
    }

    /// Whether all its commands follow each other.
    #[inline]
    pub fn has_one_chain(&self) -> bool {
        self.width.load(Relaxed) <= 1
    }

    pub fn block(&self, start: Address) -> Option<Arc<BlockRaces>> {
        lock(&self.svm).get(&start).cloned()
    }

    /// A block with atomics is meant to be used from all sides at once, and is not followed.
    pub fn note_svm(&self, start: Address, flags: u64) {
        if flags & CL_MEM_SVM_ATOMICS == 0 {
            let block = BlockRaces {
                history: AccessHistory::default(),
                fine_grained: flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0,
            };
            lock(&self.svm).insert(start, Arc::new(block));
        }
    }
}
