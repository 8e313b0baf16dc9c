//! What one command does to one part of a storage.

use super::part::StoragePart;
use crate::state::kernel_facts::KernelFacts;
use crate::state::order::Command;
use crate::state::outline::LaunchOutline;
use clwhy_api::Address;
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct PendingAccess {
    pub command: Command,
    pub place: StoragePart,
    pub role: Role,
}

#[derive(Clone)]
pub enum Role {
    Reads,
    Writes,
    Argument {
        kernel: Arc<KernelFacts>,
        index: u32,
        /// Its memory object lets no kernel write.
        read_only: bool,
        /// Only kept where commands can run side by side.
        launch: Option<Arc<LaunchOutline>>,
    },
    /// That of a launch in a command buffer.
    Hidden,
    /// It lasts until its unmap has ended.
    Maps {
        writes: bool,
        pointer: Address,
        unmap: Arc<OnceLock<Command>>,
        /// The refusal of its unmap is the finding, and not that it stays open.
        is_excused: bool,
    },
}

impl PendingAccess {
    pub fn may_write(&self) -> bool {
        match self.role {
            Role::Reads => false,
            Role::Writes | Role::Hidden => true,
            Role::Argument { read_only, .. } => !read_only,
            Role::Maps { writes, .. } => writes,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.role, Role::Maps { .. })
    }

    /// The command whose end is the end of this access. None while it is mapped.
    pub fn last_command(&self) -> Option<&Command> {
        match &self.role {
            Role::Maps { unmap, .. } => unmap.get(),
            _ => Some(&self.command),
        }
    }

    pub fn may_be_over(&self) -> bool {
        self.last_command().is_some_and(Command::may_have_ended)
    }

    pub fn suppose_over(&self) {
        self.last_command().inspect(|it| it.clock().suppose_end());
    }

    /// Whether nothing is lost by forgetting it, once `later` is remembered.
    pub fn is_superseded_by(&self, later: &Self) -> bool {
        self.may_be_over() || (self.precedes(later) && later.stands_for(self))
    }

    pub fn precedes(&self, later: &Self) -> bool {
        let last = self.last_command();
        last.is_some_and(|it| it.happens_before(&later.command))
    }

    /// Whether the two are of different commands, and one may write.
    pub fn may_disturb(&self, other: &Self) -> bool {
        (self.may_write() || other.may_write()) && !self.command.is(&other.command)
    }

    pub fn shares_bytes_with(&self, other: &Self) -> bool {
        self.place.area.meets(&other.place.area).is_some()
    }

    /// The same for accesses that a finding would not tell apart.
    pub fn identity(&self) -> impl Hash + PartialEq + use<> {
        let origin = (self.command.site, self.argument());
        (origin, self.may_write(), self.is_hidden())
    }

    /// Of a launch: its kernel's identity, and the argument's index.
    pub fn argument(&self) -> Option<(u64, u32)> {
        match &self.role {
            Role::Argument { kernel, index, .. } => Some((kernel.identity, *index)),
            _ => None,
        }
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.role, Role::Hidden)
    }

    /// Whether what conflicts with `earlier`, which precedes this, would be found here as well.
    pub fn stands_for(&self, earlier: &Self) -> bool {
        let as_strong = match (&self.role, &earlier.role) {
            (Role::Writes, _) | (Role::Reads, Role::Reads) | (Role::Hidden, Role::Hidden) => true,
            (Role::Maps { writes: a, .. }, Role::Maps { writes: b, .. }) => a >= b,
            (Role::Argument { .. }, Role::Argument { .. }) => self.argument() == earlier.argument(),
            _ => false,
        };
        as_strong && self.place.area.covers(&earlier.place.area)
    }
}
