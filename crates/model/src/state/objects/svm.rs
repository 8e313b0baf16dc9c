//! A context's blocks of shared virtual memory (SVM) and of unified shared memory (USM).

use super::{Context, Object};
use crate::state::block_kind::BlockKind;
use crate::state::contents::Contents;
use crate::state::holdings::Allocation;
use crate::text::{a, bytes};
use crate::{Site, lock};
use clwhy_api::Address;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SvmBlock {
    pub kind: BlockKind,
    pub start: Address,
    pub size: u64,
    /// Those of `clSVMAlloc`. 0 for unified shared memory.
    pub flags: u64,
    pub born: Site,
}

/// `a device USM block of 4000 bytes`.
impl fmt::Display for SvmBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", a(self.kind.noun()), bytes(self.size))
    }
}

#[derive(Default)]
pub struct SvmBlocks {
    by_start: Mutex<BTreeMap<Address, BlockEntry>>,
    /// Whether there ever was a block: without one, a transfer takes no lock here.
    is_used: AtomicBool,
}

struct BlockEntry {
    block: SvmBlock,
    allocation: Arc<Allocation>,
    /// Only of a block that the host cannot write unseen.
    contents: Option<Arc<Contents>>,
}

impl SvmBlocks {
    pub fn insert(&self, block: SvmBlock, allocation: Arc<Allocation>) {
        self.is_used.store(true, Relaxed);
        let entry = BlockEntry {
            block,
            allocation,
            contents: None,
        };
        lock(&self.by_start).insert(block.start, entry);
    }

    pub fn follow(&self, start: Address, contents: Contents) {
        if let Some(entry) = lock(&self.by_start).get_mut(&start) {
            entry.contents = Some(contents.into());
        }
    }

    pub fn contents(&self, start: Address) -> Option<Arc<Contents>> {
        lock(&self.by_start).get(&start)?.contents.clone()
    }

    pub fn is_unused(&self) -> bool {
        !self.is_used.load(Relaxed)
    }

    pub fn remove(&self, start: Address) {
        if let Some(entry) = lock(&self.by_start).remove(&start) {
            entry.allocation.close();
        }
    }

    pub fn allocations(&self) -> Vec<Arc<Allocation>> {
        let entries = lock(&self.by_start);
        entries.values().map(|it| it.allocation.clone()).collect()
    }

    pub fn allocation(&self, start: Address) -> Option<Arc<Allocation>> {
        Some(lock(&self.by_start).get(&start)?.allocation.clone())
    }

    pub fn births(&self) -> Vec<Site> {
        let entries = lock(&self.by_start);
        entries.values().map(|it| it.block.born).collect()
    }

    pub fn containing(&self, pointer: Address) -> Option<SvmBlock> {
        if self.is_unused() {
            return None;
        }
        let block = lock(&self.by_start).range(..=pointer).next_back()?.1.block;
        (pointer.0 - block.start.0 < block.size).then_some(block)
    }
}

/// The contexts that have had a block, and how many they are.
#[derive(Default)]
pub struct SvmOwners(Mutex<Vec<Weak<Object>>>, AtomicUsize);

impl SvmOwners {
    pub fn add(&self, context: &Arc<Object>) {
        let mut owners = lock(&self.0);
        owners.retain(|it| it.upgrade().is_some_and(|it| it.is_held()));
        owners.push(Arc::downgrade(context));
        self.1.store(owners.len(), Relaxed);
    }

    /// Takes no lock, since each copy to or from host memory asks.
    pub fn has_others_than(&self, own: &SvmBlocks) -> bool {
        self.1.load(Relaxed) > usize::from(!own.is_unused())
    }

    /// The block, and where its context was created.
    pub fn containing(&self, pointer: Address) -> Option<(SvmBlock, Site)> {
        let owners = lock(&self.0);
        let mut owners = owners.iter().filter_map(Weak::upgrade);
        owners.find_map(|it| {
            let context = it.typed::<Context>().filter(|_| it.is_held())?;
            Some((context.svm.containing(pointer)?, it.born))
        })
    }
}
