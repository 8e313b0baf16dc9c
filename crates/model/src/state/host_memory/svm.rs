//! The commands that use each SVM or USM block, and the blocks that were freed.

use crate::state::objects::SvmBlock;
use crate::state::order::Command;
use crate::state::pending_commands::PendingCommands;
use crate::state::region::Range;
use crate::{Site, lock};
use clwhy_api::Address;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const REMEMBERED_FREES: u64 = 1024;

#[derive(Clone, Copy)]
pub struct FreedBlock {
    pub block: SvmBlock,
    pub freed: Site,
    /// The driver had it from `malloc`, so the table of heap blocks knows its next owner.
    pub was_on_heap: bool,
    /// The driver has not been seen to give the memory back. Intel's keeps it for as long as the
    /// event of a command that used it.
    pub is_kept: bool,
    /// A pointer into it may mean other memory by now.
    pub is_doubtful: bool,
}

impl FreedBlock {
    /// With nothing known of what becomes of its memory.
    pub fn new(block: SvmBlock, freed: Site) -> Self {
        Self {
            block,
            freed,
            was_on_heap: false,
            is_kept: false,
            is_doubtful: false,
        }
    }
}

#[derive(Default)]
pub struct Users {
    /// The commands that were given the block.
    pub sure: PendingCommands,
    /// The launches with its address inside a value.
    pub likely: PendingCommands,
}

#[derive(Default)]
struct BlockUses {
    /// By the start of a live block.
    users: BTreeMap<Address, Users>,
    /// By their starts, each with its number, until its addresses are in use again. None overlap.
    freed: BTreeMap<Address, (FreedBlock, u64)>,
    frees: u64,
}

#[derive(Default)]
pub struct Blocks {
    state: Mutex<BlockUses>,
    exists: AtomicBool,
}

impl Blocks {
    /// Whether there ever was a block.
    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.exists.load(Relaxed)
    }

    pub fn add(&self, block: SvmBlock) {
        self.exists.store(true, Relaxed);
        self.forget_frees(block.start, block.size);
    }

    pub fn add_user(&self, block: &SvmBlock, command: &Command, kernel: Option<&Arc<str>>) {
        let users = &mut lock(&self.state).users;
        users
            .entry(block.start)
            .or_default()
            .sure
            .add(command, kernel);
    }

    pub fn add_likely_user(&self, block: &SvmBlock, command: &Command, kernel: Option<&Arc<str>>) {
        let users = &mut lock(&self.state).users;
        users
            .entry(block.start)
            .or_default()
            .likely
            .add(command, kernel);
    }

    pub fn freed(&self, pointer: Address) -> Option<FreedBlock> {
        if !self.exists() {
            return None;
        }
        let (_, &(freed, _)) = lock(&self.state).freed.range(..=pointer).next_back()?;
        (pointer.0 - freed.block.start.0 < freed.block.size).then_some(freed)
    }

    pub fn doubt(&self, start: Address) {
        if let Some((freed, _)) = lock(&self.state).freed.get_mut(&start) {
            freed.is_doubtful = true;
        }
    }

    /// These addresses go back to `malloc` or to the system.
    pub fn release(&self, range: &Range) {
        if !self.exists() {
            return;
        }
        let freed = &mut lock(&self.state).freed;
        let below_end = freed
            .range_mut(..Address(range.end))
            .rev()
            .map(|(_, it)| &mut it.0);
        let within =
            below_end.take_while(|it| it.block.start.0.saturating_add(it.block.size) > range.start);
        within.for_each(|it| it.is_kept = false);
    }

    pub fn forget_frees(&self, start: Address, size: u64) {
        let freed = &mut lock(&self.state).freed;
        let end = Address(start.0.saturating_add(size));
        while let Some((&at, (last, _))) = freed.range(..end).next_back()
            && at.0.saturating_add(last.block.size) > start.0
        {
            freed.remove(&at);
        }
    }

    pub fn remember(&self, freed: FreedBlock) {
        let mut state = lock(&self.state);
        state.frees += 1;
        let number = state.frees;
        state.freed.insert(freed.block.start, (freed, number));
        if number.is_multiple_of(REMEMBERED_FREES) {
            state.freed.retain(|_, it| it.1 > number - REMEMBERED_FREES);
        }
    }

    pub fn take_users(&self, block: &SvmBlock) -> Users {
        let users = &mut lock(&self.state).users;
        users.remove(&block.start).unwrap_or_default()
    }
}
