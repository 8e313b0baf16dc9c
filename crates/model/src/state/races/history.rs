//! The accesses to one storage that may still be in flight.

use super::archive::Archive;
use super::journal::{AccessKey, Journal};
use super::pending::{PendingAccess, Role};
use crate::lock;
use crate::state::order::Command;
use crate::state::outline::LaunchOutline;
use clwhy_api::Address;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Beyond these, the oldest access goes to the archive.
const MOST_RECENT: usize = 32;

#[derive(Default)]
pub struct AccessHistory {
    accesses: Mutex<PendingAccesses>,
    /// While there is none, a blocking transfer takes no lock.
    has_accesses: AtomicBool,
}

#[derive(Default)]
struct PendingAccesses {
    journal: Journal,
    compared: ComparedAccesses,
}

/// Those before the journal's.
#[derive(Default)]
struct ComparedAccesses {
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

impl ComparedAccesses {
    fn is_empty(&self) -> bool {
        self.recent.is_empty() && self.older.is_none()
    }

    /// Forgets what `new` makes needless, and finds its conflicts. Returns whether it follows all.
    fn compare(
        &mut self,
        new: &PendingAccess,
        excludes: impl Fn(&PendingAccess) -> bool,
        conflicts: &mut Conflicts,
    ) -> bool {
        let mut follows_all = true;
        self.recent.retain(|earlier| {
            if earlier.may_be_over() {
                return false;
            }
            if earlier.precedes(new) {
                return !new.stands_for(earlier);
            }
            follows_all &= !earlier.is_map() && earlier.command.is(&new.command);
            if excludes(earlier) {
                conflicts.accesses.push(earlier.clone());
            }
            true
        });
        conflicts.accesses.reverse();
        self.older.take_if(|it| it.may_be_over());
        if let Some(older) = &mut self.older
            && !older.precedes(&new.command)
        {
            conflicts.is_partial = !older.search(new, excludes, &mut conflicts.accesses);
            return false;
        }
        follows_all
    }

    fn push(&mut self, new: PendingAccess) {
        if self.recent.len() >= MOST_RECENT
            && let Some(oldest) = self
                .recent
                .iter()
                .position(|it| it.last_command().is_some())
        {
            self.older
                .get_or_insert_default()
                .add(self.recent.remove(oldest));
        }
        self.recent
            .reserve_exact(usize::from(self.recent.is_empty()));
        self.recent.push(new);
    }
}

impl PendingAccesses {
    #[inline]
    fn close_journal(&mut self) {
        if self.journal.is_empty() {
            return;
        }
        for access in self.journal.drain() {
            self.compared
                .compare(&access, |_| false, &mut Conflicts::default());
            self.compared.push(access);
        }
    }
}

impl AccessHistory {
    /// Adds an access. If it is `excluded` by earlier ones that do not precede it, it comes back with
    /// those. Where the call has waited for its command, there is nothing to remember but a mapping.
    /// Without a key it stays out of the journal.
    #[inline]
    pub fn enter(
        &self,
        new: PendingAccess,
        key: Option<AccessKey>,
        has_waited: bool,
        excludes: impl Fn(&PendingAccess, &PendingAccess) -> bool,
    ) -> Option<(PendingAccess, Conflicts)> {
        let lasts = !has_waited || new.is_map();
        let all = &mut *lock(&self.accesses);
        let leads = all.journal.is_led_by(&new.command) || self.is_empty();
        if let Some(key) = key.filter(|_| leads && all.journal.has_room()) {
            if lasts {
                all.journal.add(key, new);
                self.has_accesses.store(true, Relaxed);
            }
            return None;
        }
        all.close_journal();
        let mut conflicts = Conflicts::default();
        let leads = all
            .compared
            .compare(&new, |it| excludes(it, &new), &mut conflicts);
        all.journal
            .lead_by(Some(&new.command).filter(|_| leads && !new.is_map()));
        let is_news = conflicts.is_partial || !conflicts.accesses.is_empty();
        let found = is_news.then(|| (new.clone(), conflicts));
        if lasts {
            all.compared.push(new);
        }
        self.has_accesses.store(!all.compared.is_empty(), Relaxed);
        found
    }

    /// Does what [`Self::enter`] would, if that takes no more than the access's key and its command.
    #[inline]
    pub fn renew(
        &self,
        key: AccessKey,
        command: &Command,
        has_waited: bool,
        outline: Option<&Arc<LaunchOutline>>,
    ) -> bool {
        if self.is_empty() {
            return has_waited;
        }
        let journal = &mut lock(&self.accesses).journal;
        journal.is_led_by(command) && (has_waited || journal.renew(key, command, outline))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_accesses.load(Relaxed)
    }

    /// `command` ends the latest mapping of this view that has this pointer.
    pub fn unmap(&self, view: u64, mapped: Address, command: &Command) {
        for it in lock(&self.accesses).compared.recent.iter().rev() {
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
        let open = accesses.compared.recent.iter_mut();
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
        let recent = &mut lock(&self.accesses).compared.recent;
        let open = recent.extract_if(.., is_open);
        open.filter(is_forgotten).collect()
    }

    /// The program may learn of the end of these accesses without a call that shows it.
    pub fn suppose_over(&self) {
        let mut accesses = lock(&self.accesses);
        accesses.journal.drain().for_each(|it| it.suppose_over());
        accesses
            .compared
            .recent
            .iter()
            .for_each(PendingAccess::suppose_over);
        if let Some(mut older) = accesses.compared.older.take() {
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
        let key = Some(new.place.area.start);
        let found = history.enter(new, key, has_waited, PendingAccess::shares_bytes_with);
        found.map(|it| it.1).unwrap_or_default()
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
