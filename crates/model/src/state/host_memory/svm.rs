//! The commands that use each block of shared virtual memory, and the blocks that were freed.

use crate::state::objects::SvmBlock;
use crate::state::order::Command;
use crate::state::pending_commands::PendingCommands;
use crate::state::region;
use crate::{Site, lock};
use clwhy_api::Address;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const REMEMBERED_FREES: usize = 256;

#[derive(Default)]
struct BlockUses {
    /// By the start of a live block.
    users: BTreeMap<Address, PendingCommands>,
    /// Each with the call that freed it, until its addresses may be in use again.
    freed: VecDeque<(SvmBlock, Site)>,
}

#[derive(Default)]
pub struct Blocks {
    state: Mutex<BlockUses>,
    exists: AtomicBool,
}

impl Blocks {
    /// Whether there ever was a block.
    pub fn exists(&self) -> bool {
        self.exists.load(Relaxed)
    }

    pub fn add(&self, block: SvmBlock) {
        self.exists.store(true, Relaxed);
        self.forget_frees(block.start, block.size);
    }

    pub fn add_user(&self, block: &SvmBlock, command: &Command, kernel: Option<&Arc<str>>) {
        let users = &mut lock(&self.state).users;
        users.entry(block.start).or_default().add(command, kernel);
    }

    pub fn freed(&self, pointer: Address) -> Option<(SvmBlock, Site)> {
        if !self.exists() {
            return None;
        }
        let state = lock(&self.state);
        let mut freed = state.freed.iter().copied();
        freed.find(|(block, _)| pointer.0.wrapping_sub(block.start.0) < block.size)
    }

    pub fn forget_frees(&self, start: Address, size: u64) {
        let range = |start: Address, size| start.0..start.0.saturating_add(size);
        let is_apart = |block: &SvmBlock| {
            !region::overlap(&range(block.start, block.size), &range(start, size))
        };
        lock(&self.state).freed.retain(|(block, _)| is_apart(block));
    }

    pub fn retire(&self, block: SvmBlock, freed: Option<Site>) -> PendingCommands {
        let mut state = lock(&self.state);
        state.freed.extend(freed.map(|site| (block, site)));
        if state.freed.len() > REMEMBERED_FREES {
            state.freed.pop_front();
        }
        state.users.remove(&block.start).unwrap_or_default()
    }
}
