//! The accesses of the chain that has a storage to itself.
//!
//! While one chain leads all earlier accesses, its next cannot conflict with any. So they are only
//! listed, the latest of each kind, until another chain or a map has to be held against them.

use super::pending::{PendingAccess, Role};
use crate::state::order::Command;
use crate::state::outline::LaunchOutline;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

const MOST_KINDS: usize = 4096;
/// So many are kept after they have ended, for a loop to renew them.
const FEW_KINDS: usize = 32;
const FEW_TO_SEARCH: usize = 6;

/// The same for accesses that do the same to the same bytes.
pub type AccessKey = u64;

#[derive(Default)]
pub struct Journal {
    /// The position of a command that no access to the storage comes after or beside.
    leader: Option<(u64, u64)>,
    accesses: IndexMap<AccessKey, PendingAccess, FxBuildHasher>,
}

impl Journal {
    pub fn is_empty(&self) -> bool {
        self.accesses.is_empty()
    }

    pub fn lead_by(&mut self, command: Option<&Command>) {
        self.leader = command.map(Command::position);
    }

    #[inline]
    pub fn is_led_by(&self, command: &Command) -> bool {
        let (chain, number) = command.position();
        self.leader
            .is_some_and(|it| it.0 == chain && it.1 <= number)
    }

    /// Moves the access of this kind on to a command that leads. False if there is none.
    #[inline]
    pub fn renew(
        &mut self,
        key: AccessKey,
        command: &Command,
        outline: Option<&Arc<LaunchOutline>>,
    ) -> bool {
        let known = match self.accesses.len() {
            ..=FEW_TO_SEARCH => self
                .accesses
                .iter_mut()
                .find(|it| *it.0 == key)
                .map(|it| it.1),
            _ => self.accesses.get_mut(&key),
        };
        let Some(known) = known else {
            return false;
        };
        known.command.advance_to(command);
        if let Role::Argument { launch, .. } = &mut known.role {
            *launch = outline.cloned();
        }
        self.leader = Some(command.position());
        true
    }

    pub fn has_room(&self) -> bool {
        self.accesses.len() < MOST_KINDS
    }

    /// Its command must lead.
    #[inline]
    pub fn add(&mut self, key: AccessKey, new: PendingAccess) {
        let count = self.accesses.len();
        if count >= FEW_KINDS && count.is_power_of_two() && self.accesses[count / 2].may_be_over() {
            self.accesses.retain(|_, it| !it.may_be_over());
        }
        // Most memory has one access at a time, and a program may hold very many objects.
        self.accesses.reserve_exact(usize::from(count == 0));
        self.leader = Some(new.command.position());
        self.accesses.insert(key, new);
    }

    /// Empties it of those that may be in flight, oldest first.
    pub fn drain(&mut self) -> impl Iterator<Item = PendingAccess> {
        (self.accesses).sort_by_key(|_, it| it.command.position());
        (self.accesses.drain(..).map(|it| it.1)).filter(|it| !it.may_be_over())
    }
}
