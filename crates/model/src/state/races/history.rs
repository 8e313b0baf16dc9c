//! The accesses to one storage that may still be in flight.

use super::archive::Archive;
use super::pending::{PendingAccess, Role};
use crate::lock;
use crate::state::order::Command;
use clwhy_api::Address;
use clwhy_launch::Launch;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Beyond these, the oldest access goes to the archive.
const MOST_RECENT: usize = 32;

/// A kernel's identity, the index of its argument, and the serial number of the memory there.
type ArgumentKey = (u64, u32, u64);

#[derive(Default)]
pub struct AccessHistory {
    accesses: Mutex<PendingAccesses>,
    /// While there is none, a blocking transfer takes no lock.
    has_accesses: AtomicBool,
}

#[derive(Default)]
struct PendingAccesses {
    /// Open mappings stay here, however many there are.
    recent: Vec<PendingAccess>,
    older: Option<Box<Archive>>,
}

#[derive(Default)]
pub struct Conflicts {
    /// Latest first.
    pub accesses: Vec<PendingAccess>,
    /// Not all earlier accesses could be looked at.
    pub is_partial: bool,
}

impl AccessHistory {
    /// Adds an access, and returns the earlier ones that do not precede it and that it `excludes`.
    /// If the call has waited for its command, there is nothing to remember but a mapping.
    pub fn enter(
        &self,
        new: &PendingAccess,
        has_waited: bool,
        excludes: impl Fn(&PendingAccess) -> bool,
    ) -> Conflicts {
        let lasts = !has_waited || new.is_map();
        let mut conflicts = Conflicts::default();
        if !lasts && !self.has_accesses.load(Relaxed) {
            return conflicts;
        }
        let PendingAccesses { recent, older } = &mut *lock(&self.accesses);
        recent.retain(|earlier| {
            if earlier.may_be_over() {
                return false;
            }
            if earlier.precedes(new) {
                return !new.stands_for(earlier);
            }
            if excludes(earlier) {
                conflicts.accesses.push(earlier.clone());
            }
            true
        });
        conflicts.accesses.reverse();
        older.take_if(|it| it.may_be_over());
        if let Some(older) = older {
            conflicts.is_partial = !older.search(new, excludes, &mut conflicts.accesses);
        }
        if lasts {
            if recent.len() >= MOST_RECENT
                && let Some(oldest) = recent.iter().position(|it| it.last_command().is_some())
            {
                older.get_or_insert_default().add(recent.remove(oldest));
            }
            // Most memory has one access at a time, and a program may hold very many objects.
            let room = usize::from(recent.is_empty());
            recent.reserve_exact(room);
            recent.push(new.clone());
        }
        (self.has_accesses).store(!recent.is_empty() || older.is_some(), Relaxed);
        conflicts
    }

    /// What [`Self::enter`] comes to where a launch only follows commands of its chain, one of which
    /// had the same argument. Returns whether that is so.
    #[inline]
    pub fn renew(
        &self,
        command: &Command,
        argument: ArgumentKey,
        numbers: Option<&Arc<Launch>>,
    ) -> bool {
        let PendingAccesses { recent, older } = &mut *lock(&self.accesses);
        if let Some(older) = older
            && (older.may_be_over() || !older.precedes(command))
        {
            return false;
        }
        let mut same = None;
        for it in recent {
            match &it.role {
                _ if !it.command.is_earlier_on_chain_of(command) => return false,
                Role::Maps { .. } => return false,
                Role::Argument { kernel, index, .. }
                    if (kernel.identity, *index, it.place.view.serial) == argument =>
                {
                    same = Some(it)
                }
                _ => {}
            }
        }
        let Some(PendingAccess {
            command: earlier,
            role: Role::Argument { launch, .. },
            ..
        }) = same
        else {
            return false;
        };
        earlier.advance_to(command);
        *launch = numbers.cloned();
        true
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_accesses.load(Relaxed)
    }

    /// `command` ends the latest mapping of this view that has this pointer.
    pub fn unmap(&self, view: u64, mapped: Address, command: &Command) {
        for it in lock(&self.accesses).recent.iter().rev() {
            if let Role::Maps { pointer, unmap, .. } = &it.role
                && (it.place.view.serial, *pointer) == (view, mapped)
                && unmap.set(command.clone()).is_ok()
            {
                return;
            }
        }
    }

    /// An unmap with this pointer was refused. It was meant for the mapping that the pointer leads
    /// into, or else for the nearest, unless it only `repeats` an unmap.
    pub fn excuse(&self, view: u64, given: Address, repeats: bool) {
        let mut accesses = lock(&self.accesses);
        let open = accesses.recent.iter_mut();
        let open = open.filter(|it| it.place.view.serial == view && it.last_command().is_none());
        let rated = open.filter_map(|it| match &mut it.role {
            Role::Maps {
                pointer,
                is_excused,
                ..
            } => {
                let is_outside =
                    given.0.wrapping_sub(pointer.0) >= it.place.area.end - it.place.area.start;
                let distance = (is_outside, given.0.abs_diff(pointer.0));
                (!is_outside || !repeats).then_some((distance, is_excused))
            }
            _ => None,
        });
        if let Some((_, is_excused)) = rated.min_by_key(|(distance, _)| *distance) {
            *is_excused = true;
        }
    }

    /// Removes the mappings of this view that have no unmap, and returns those that have no excuse.
    pub fn take_mappings(&self, view: u64) -> SmallVec<[PendingAccess; 1]> {
        let is_open =
            |it: &mut PendingAccess| it.place.view.serial == view && it.last_command().is_none();
        let is_forgotten =
            |it: &PendingAccess| matches!(it.role, Role::Maps { is_excused, .. } if !is_excused);
        let recent = &mut lock(&self.accesses).recent;
        let open = recent.extract_if(.., is_open);
        open.filter(is_forgotten).collect()
    }

    /// The program may learn of the end of these accesses without a call that shows it.
    pub fn suppose_over(&self) {
        let mut accesses = lock(&self.accesses);
        accesses.recent.iter().for_each(PendingAccess::suppose_over);
        if let Some(mut older) = accesses.older.take() {
            older.suppose_over();
        }
    }

    pub fn clear(&self) {
        *lock(&self.accesses) = PendingAccesses::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Extent, Span};
    use crate::state::order::Timeline;
    use crate::state::races::StoragePart;

    fn write(queue: &Timeline, offset: u64) -> PendingAccess {
        PendingAccess {
            command: queue.any_command(),
            place: StoragePart::in_host(Address(0), Extent::Bytes(Span::new(offset, 4))).unwrap(),
            role: Role::Writes,
        }
    }

    fn enter(history: &AccessHistory, new: PendingAccess, has_waited: bool) -> Conflicts {
        history.enter(&new, has_waited, |it| it.shares_bytes_with(&new))
    }

    fn history_of_writes(queue: &Timeline, count: u64) -> AccessHistory {
        let history = AccessHistory::default();
        for round in 0..count {
            let conflicts = enter(&history, write(queue, 4 * round), false);
            assert!(conflicts.accesses.is_empty() && !conflicts.is_partial);
        }
        history
    }

    #[test]
    fn an_access_is_remembered_until_it_has_ended() {
        for in_order in [true, false] {
            let (queue, other) = (Timeline::new(in_order), Timeline::new(true));
            let history = history_of_writes(&queue, 1000);
            for offset in [2, 2002, 3994] {
                assert_eq!(
                    enter(&history, write(&other, offset), true).accesses.len(),
                    2
                );
            }
            queue.everything().observe_end();
            assert!(enter(&history, write(&other, 2), true).accesses.is_empty());
            assert!(history.is_empty());
        }
    }

    #[test]
    fn accesses_that_had_to_be_forgotten_are_owned_up_to_where_they_could_race() {
        let (queue, other) = (Timeline::new(true), Timeline::new(true));
        let history = history_of_writes(&queue, 140_000);
        assert!(enter(&history, write(&other, 2), true).is_partial);
        queue.everything().observe_end();
        assert!(!enter(&history, write(&other, 2), true).is_partial);
    }
}
