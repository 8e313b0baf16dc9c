//! The blocks of shared virtual memory in a context.

use crate::{Site, lock};
use clwhy_api::Address;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Mutex;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SvmBlock {
    pub start: Address,
    pub size: u64,
    pub born: Site,
}

#[derive(Default)]
pub struct SvmBlocks(Mutex<BTreeMap<Address, SvmBlock>>);

impl SvmBlocks {
    pub fn insert(&self, block: SvmBlock) {
        lock(&self.0).insert(block.start, block);
    }

    pub fn remove(&self, start: Address) {
        lock(&self.0).remove(&start);
    }

    pub fn containing(&self, pointer: Address) -> Option<SvmBlock> {
        let (_, &block) = lock(&self.0).range(..=pointer).next_back()?;
        (pointer.0 - block.start.0 < block.size).then_some(block)
    }
}
