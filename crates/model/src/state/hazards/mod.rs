//! The uses of memory that may still be in flight.

mod archive;
mod area;
mod history;
mod part;
mod uses;

pub use area::Area;
pub use history::History;
pub use part::{StoragePart, View, ViewKind};
pub use uses::{Role, Use, identity};

use crate::lock;
use clwhy_api::Address;
use clwhy_api::constants::*;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

#[derive(Default)]
pub struct MemoryHazards {
    /// Only that of the object that holds the bytes is used.
    pub history: History,
    /// Of an image that is made from a buffer.
    pub row_pitch: OnceLock<u64>,
    /// A command other than a map has touched it, so it is not just pinned host memory.
    pub has_worked: AtomicBool,
    pub has_destructor: AtomicBool,
    /// The pointer of its latest unmap.
    pub latest_unmapped: AtomicU64,
}

#[derive(Default)]
pub struct ProcessHazards {
    pub host: History,
    /// Clashes that wait for a user event, by their two places.
    pub put_off: Mutex<BTreeMap<u64, VecDeque<[Use; 2]>>>,
    /// Two objects have been given the same host memory.
    pub has_sharers: AtomicBool,
}

#[derive(Default)]
pub struct ContextHazards {
    pub svm: Mutex<BTreeMap<Address, Arc<BlockHazards>>>,
    /// One for each in-order queue that it has had, and two for any other.
    width: AtomicU32,
}

pub struct BlockHazards {
    pub history: History,
    pub fine_grained: bool,
}

impl MemoryHazards {
    #[inline]
    pub fn is_unused(&self) -> bool {
        self.history.is_empty()
    }
}

impl ContextHazards {
    pub fn note_queue(&self, in_order: bool) {
        self.width.fetch_add(if in_order { 1 } else { 2 }, Relaxed);
    }

    /// Whether all its commands follow each other.
    #[inline]
    pub fn has_one_lane(&self) -> bool {
        self.width.load(Relaxed) <= 1
    }

    /// A block with atomics is meant to be used from all sides at once, and is not followed.
    pub fn note_svm(&self, start: Address, flags: u64) {
        if flags & CL_MEM_SVM_ATOMICS == 0 {
            let block = BlockHazards {
                history: History::default(),
                fine_grained: flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0,
            };
            lock(&self.svm).insert(start, Arc::new(block));
        }
    }
}
