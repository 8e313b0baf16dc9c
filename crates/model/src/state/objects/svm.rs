//! The blocks of shared virtual memory in a context.

use super::{Context, Object};
use crate::state::contents::Contents;
use crate::state::holdings::Allocation;
use crate::{Site, lock};
use clwhy_api::Address;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SvmBlock {
    pub start: Address,
    pub size: u64,
    /// Those of `clSVMAlloc`. 0 for unified shared memory.
    pub flags: u64,
    pub born: Site,
}

/// The flag says whether there ever was a block: without one, a transfer takes no lock here.
#[derive(Default)]
pub struct SvmBlocks(Mutex<BTreeMap<Address, BlockEntry>>, AtomicBool);

/// Only a block that the host cannot write unseen has contents.
type BlockEntry = (SvmBlock, Arc<Allocation>, Option<Arc<Contents>>);

impl SvmBlocks {
    pub fn insert(&self, block: SvmBlock, allocation: Arc<Allocation>) {
        self.1.store(true, Relaxed);
        lock(&self.0).insert(block.start, (block, allocation, None));
    }

    pub fn follow(&self, start: Address, contents: Arc<Contents>) -> Option<()> {
        lock(&self.0).get_mut(&start)?.2 = Some(contents);
        Some(())
    }

    pub fn contents(&self, start: Address) -> Option<Arc<Contents>> {
        lock(&self.0).get(&start)?.2.clone()
    }

    pub fn is_unused(&self) -> bool {
        !self.1.load(Relaxed)
    }

    pub fn remove(&self, start: Address) {
        if let Some((_, allocation, _)) = lock(&self.0).remove(&start) {
            allocation.close();
        }
    }

    pub fn allocations(&self) -> Vec<Arc<Allocation>> {
        lock(&self.0).values().map(|it| it.1.clone()).collect()
    }

    pub fn allocation(&self, start: Address) -> Option<Arc<Allocation>> {
        Some(lock(&self.0).get(&start)?.1.clone())
    }

    pub fn births(&self) -> Vec<Site> {
        lock(&self.0).values().map(|it| it.0.born).collect()
    }

    pub fn containing(&self, pointer: Address) -> Option<SvmBlock> {
        self.1.load(Relaxed).then_some(())?;
        let (_, &(block, ..)) = lock(&self.0).range(..=pointer).next_back()?;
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
