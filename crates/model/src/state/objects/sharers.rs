//! The objects that were given the same host memory as one, and what was written through them.

use super::Object;
use crate::lock;
use crate::state::races::{PendingAccess, ViewKind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};

/// Any one of them serves to show the fault.
const MOST_WRITES: usize = 8;

/// Of an object whose host memory is another's too.
pub struct Sharers {
    pub start: u64,
    others: Mutex<Vec<Weak<Object>>>,
    /// Through those, since this one exists.
    writes: Mutex<Vec<SharedAccess>>,
}

/// An access, with the host address of its object.
#[derive(Clone)]
pub struct SharedAccess {
    pub access: PendingAccess,
    pub start: u64,
}

impl SharedAccess {
    /// An image's place does not show its pitch in host memory.
    pub fn meets(&self, other: &Self) -> bool {
        let is_image = |it: &Self| it.access.place.view.kind == ViewKind::Image;
        let [a, b] = [self, other].map(|it| it.access.place.area.moved(it.start));
        match is_image(self) || is_image(other) {
            true => self.start == other.start,
            false => a.meets(&b).is_some(),
        }
    }
}

impl Sharers {
    pub const MOST: usize = 8;

    /// The object that has this `cell`, and whose host memory begins at `start`, shares with `other`.
    pub fn add(cell: &OnceLock<Box<Self>>, start: u64, other: &Arc<Object>) {
        let (others, writes) = Default::default();
        let new = || {
            Box::new(Self {
                start,
                others,
                writes,
            })
        };
        let others = &mut *lock(&cell.get_or_init(new).others);
        others.retain(|it| it.upgrade().is_some_and(|it| it.is_held()));
        others.drain(..others.len().saturating_sub(Self::MOST - 1));
        others.push(Arc::downgrade(other));
    }

    pub fn writes(&self) -> MutexGuard<'_, Vec<SharedAccess>> {
        lock(&self.writes)
    }

    pub fn others(&self) -> Vec<Arc<Object>> {
        let others = lock(&self.others);
        others.iter().filter_map(Weak::upgrade).collect()
    }

    pub fn note_write(&self, write: &SharedAccess) {
        let key = |it: &SharedAccess| (it.access.identity(), it.access.place.area);
        let writes = &mut *self.writes();
        writes.retain(|it| key(it) != key(write));
        writes.drain(..writes.len().saturating_sub(MOST_WRITES - 1));
        writes.push(write.clone());
    }
}
