//! The blocks of shared virtual memory in a context.

use crate::contents::Contents;
use crate::holdings::Allocation;
use crate::{Site, lock};
use clwhy_api::Address;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SvmBlock {
    pub start: Address,
    pub size: u64,
    pub born: Site,
}

/// The flag says whether there ever was a block: without one, a transfer takes no lock here.
#[derive(Default)]
pub struct SvmBlocks(Mutex<BTreeMap<Address, Entry>>, AtomicBool);

/// Only a block that the host cannot write unseen has contents.
type Entry = (SvmBlock, Arc<Allocation>, Option<Arc<Contents>>);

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

    pub fn containing(&self, pointer: Address) -> Option<SvmBlock> {
        self.1.load(Relaxed).then_some(())?;
        let (_, &(block, ..)) = lock(&self.0).range(..=pointer).next_back()?;
        (pointer.0 - block.start.0 < block.size).then_some(block)
    }
}
