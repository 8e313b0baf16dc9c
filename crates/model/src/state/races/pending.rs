//! What one command does to one part of a storage, and when two such accesses conflict.

use super::part::StoragePart;
use crate::state::kernel_facts::KernelFacts;
use crate::state::order::Command;
use clwhy_api::Address;
use clwhy_launch::Launch;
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
        launch: Option<Arc<Launch>>,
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

    /// Whether the two must not be in progress at once, as far as the calls show.
    pub fn excludes(&self, later: &Self) -> bool {
        let meet = || self.place.area.meets(&later.place.area).is_some();
        (self.may_write() || later.may_write())
            && !self.command.is(&later.command)
            && match (self.is_map(), later.is_map()) {
                (false, _) => meet(),
                // Two mappings that are open together have a rule of their own.
                (true, true) => self.last_command().is_some() && meet(),
                // A mapped block serves as staging memory.
                (true, false) if later.place.is_host_side => false,
                (true, false) => self.place.view.overlaps(&later.place.view),
            }
    }

    /// Whether what conflicts with `earlier`, which precedes this, would be found here as well.
    pub fn stands_for(&self, earlier: &Self) -> bool {
        let as_strong = match (&self.role, &earlier.role) {
            (Role::Writes, _) | (Role::Reads, Role::Reads) | (Role::Hidden, Role::Hidden) => true,
            (Role::Maps { writes: a, .. }, Role::Maps { writes: b, .. }) => a >= b,
            (
                Role::Argument { kernel, index, .. },
                Role::Argument {
                    kernel: same,
                    index: same_index,
                    ..
                },
            ) => kernel.identity == same.identity && index == same_index,
            _ => false,
        };
        as_strong && self.place.area.covers(&earlier.place.area)
    }
}

/// The same for accesses that a finding would not tell apart.
pub fn identity(it: &PendingAccess) -> impl Hash + PartialEq + use<> {
    let argument = match &it.role {
        Role::Argument { kernel, index, .. } => Some((kernel.identity, *index)),
        _ => None,
    };
    let is_hidden = matches!(it.role, Role::Hidden);
    (it.command.site, argument, it.may_write(), is_hidden)
}
