//! The uses of one storage that may still be in flight.

use super::place::Place;
use crate::lock;
use crate::objects::KernelFacts;
use crate::order::Command;
use clwhy_api::Address;
use clwhy_api::usage::Launch;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// Beyond these, the oldest use is forgotten.
const MOST_USES: usize = 32;

/// What one command does to one place.
#[derive(Clone)]
pub struct Use {
    pub command: Command,
    pub place: Place,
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
    /// It lasts until its unmap has ended.
    Maps {
        writes: bool,
        pointer: Address,
        unmap: Arc<OnceLock<Command>>,
    },
}

impl Use {
    pub fn may_write(&self) -> bool {
        match self.role {
            Role::Reads => false,
            Role::Writes => true,
            Role::Argument { read_only, .. } => !read_only,
            Role::Maps { writes, .. } => writes,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.role, Role::Maps { .. })
    }

    /// The command whose end is the end of this use. None while it is mapped.
    pub fn last_command(&self) -> Option<&Command> {
        match &self.role {
            Role::Maps { unmap, .. } => unmap.get(),
            _ => Some(&self.command),
        }
    }

    pub fn may_be_over(&self) -> bool {
        self.last_command().is_some_and(Command::may_have_ended)
    }

    fn precedes(&self, later: &Self) -> bool {
        let last = self.last_command();
        last.is_some_and(|it| it.happens_before(&later.command))
    }

    /// Whether the two must not be in progress at once, as far as the calls show.
    fn excludes(&self, later: &Self) -> bool {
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

    /// Whether what clashes with `earlier`, which precedes this, would be found here as well.
    fn stands_for(&self, earlier: &Self) -> bool {
        let as_strong = match (&self.role, &earlier.role) {
            (Role::Writes, _) | (Role::Reads, Role::Reads) => true,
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

/// A kernel's identity, the index of its argument, and the serial number of the memory there.
type Argument = (u64, u32, u64);

#[derive(Default)]
pub struct History {
    uses: Mutex<Vec<Use>>,
    /// While there is none, a blocking transfer takes no lock.
    has_uses: AtomicBool,
}

impl History {
    /// Adds a use, and returns the earlier ones that it may clash with, latest first.
    /// If the call has waited for its command, there is nothing to remember but a mapping.
    pub fn enter(&self, new: &Use, has_waited: bool) -> Vec<Use> {
        let lasts = !has_waited || new.is_map();
        let mut clashes = Vec::new();
        if !lasts && !self.has_uses.load(Relaxed) {
            return clashes;
        }
        let mut uses = lock(&self.uses);
        uses.retain(|earlier| {
            if earlier.may_be_over() {
                return false;
            }
            if earlier.precedes(new) {
                return !new.stands_for(earlier);
            }
            if earlier.excludes(new) {
                clashes.insert(0, earlier.clone());
            }
            true
        });
        if lasts {
            if uses.len() == MOST_USES {
                let oldest = uses.iter().position(|it| it.last_command().is_some());
                uses.remove(oldest.unwrap_or_default());
            }
            // Most memory has one use at a time, and a program may hold very many objects.
            let room = usize::from(uses.is_empty());
            uses.reserve_exact(room);
            uses.push(new.clone());
        }
        self.has_uses.store(!uses.is_empty(), Relaxed);
        clashes
    }

    /// What [`Self::enter`] comes to where a launch only follows commands of its lane, one of which
    /// had the same argument. Returns whether that is so.
    #[inline]
    pub fn renew(
        &self,
        command: &Command,
        argument: Argument,
        numbers: Option<&Arc<Launch>>,
    ) -> bool {
        let mut uses = lock(&self.uses);
        let mut same = None;
        for it in uses.iter_mut() {
            match &it.role {
                _ if !it.command.is_earlier_on_lane_of(command) => return false,
                Role::Maps { .. } => return false,
                Role::Argument { kernel, index, .. }
                    if (kernel.identity, *index, it.place.view.serial) == argument =>
                {
                    same = Some(it)
                }
                _ => {}
            }
        }
        let Some(Use {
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
        !self.has_uses.load(Relaxed)
    }

    /// `command` ends the latest mapping of this view that has this pointer.
    pub fn unmap(&self, view: u64, mapped: Address, command: &Command) {
        for it in lock(&self.uses).iter().rev() {
            if let Role::Maps { pointer, unmap, .. } = &it.role
                && (it.place.view.serial, *pointer) == (view, mapped)
                && unmap.set(command.clone()).is_ok()
            {
                return;
            }
        }
    }

    /// Removes and returns the mappings of this view that have no unmap.
    pub fn take_mappings(&self, view: u64) -> SmallVec<[Use; 1]> {
        let is_open = |it: &mut Use| it.place.view.serial == view && it.last_command().is_none();
        lock(&self.uses).extract_if(.., is_open).collect()
    }

    /// The program may learn of the end of these uses without a call that shows it.
    pub fn suppose_over(&self) {
        let uses = lock(&self.uses);
        let commands = uses.iter().filter_map(Use::last_command);
        commands.for_each(|it| it.ancestry().suppose_end());
    }

    pub fn clear(&self) {
        *lock(&self.uses) = Vec::new();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Span;
    use crate::order::{Ancestry, Fence, Timeline};
    use crate::touches::Extent;
    use crate::{Site, StackId};

    fn write(queue: &Timeline, offset: u64) -> Use {
        let site = Site {
            call: clwhy_api::CallId::clEnqueueReadBuffer,
            stack: StackId(0),
        };
        Use {
            command: queue.enqueue(site, &Ancestry::default(), Fence::default(), None),
            place: Place::in_host(Address(0), Extent::Bytes(Span::new(offset, 4))).unwrap(),
            role: Role::Writes,
        }
    }

    #[test]
    fn commands_that_nothing_waits_for_take_bounded_room() {
        let (history, queue, other) =
            (History::default(), Timeline::new(true), Timeline::new(true));
        for round in 0..1000 {
            assert!(history.enter(&write(&queue, 4 * round), false).is_empty());
        }
        assert_eq!(lock(&history.uses).len(), MOST_USES);
        assert_eq!(history.enter(&write(&other, 3994), true).len(), 2);
        queue.everything().observe_end();
        assert!(history.enter(&write(&other, 3994), true).is_empty());
        assert!(lock(&history.uses).is_empty());
    }
}
