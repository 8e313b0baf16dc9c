//! The objects that use host memory, by its addresses.

use crate::lock;
use crate::state::backing::Backing;
use crate::state::objects::{Memory, Object};
use crate::state::region::{Range, overlap};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const SMALLEST_SWEEP: usize = 64;

#[derive(Default)]
struct BackingIndex {
    /// By start and serial number.
    objects: BTreeMap<(u64, u64), Arc<Object>>,
    longest: u64,
    sweep_at: usize,
}

#[derive(Default)]
pub struct Backings {
    index: Mutex<BackingIndex>,
    exist: AtomicBool,
    /// Those to look at as the next wait begins.
    due: Mutex<Vec<Arc<Object>>>,
}

pub fn backing_of(object: &Arc<Object>) -> Option<&Backing> {
    let memory = object.typed::<Memory>()?.detail;
    memory.backing.get().map(Box::as_ref)
}

fn is_needed(object: &Arc<Object>) -> bool {
    object.is_held() || backing_of(object).is_some_and(|it| !lock(&it.state).users.have_ended())
}

impl Backings {
    pub fn exist(&self) -> bool {
        self.exist.load(Relaxed)
    }

    /// Takes out the objects that overlap `range` and that `visit` does not keep.
    pub fn retain_within(
        &self,
        range: &Range,
        mut visit: impl FnMut(&Arc<Object>, &Backing) -> bool,
    ) {
        if !self.exist() {
            return;
        }
        let mut index = lock(&self.index);
        let near = (range.start.saturating_sub(index.longest), 0)..(range.end, 0);
        let goes = |_: &_, object: &mut Arc<Object>| {
            let backing = backing_of(object).filter(|it| overlap(&it.region.range(), range));
            backing.is_some_and(|backing| !is_needed(object) || !visit(object, backing))
        };
        index.objects.extract_if(near, goes).for_each(drop);
    }

    /// The objects whose commands may change these addresses, with where their memory starts.
    pub fn overlapping(&self, range: &Range) -> Vec<(Arc<Object>, u64)> {
        let mut objects = Vec::new();
        self.retain_within(range, |object, backing| {
            objects.push((object.clone(), backing.region.start().0));
            true
        });
        objects
    }

    /// Something else may change these addresses too.
    pub fn share(&self, range: &Range) {
        self.retain_within(range, |_, backing| {
            lock(&backing.state).shared = true;
            true
        });
    }

    pub fn add_due(&self, object: Arc<Object>) {
        lock(&self.due).push(object);
    }

    /// Takes out each only as it is looked at, so that another thread's wait may take the rest.
    pub fn take_due(&self) -> impl Iterator<Item = Arc<Object>> {
        let count = lock(&self.due).len();
        std::iter::from_fn(|| lock(&self.due).pop()).take(count)
    }

    pub fn insert(&self, range: Range, object: Arc<Object>) {
        self.exist.store(true, Relaxed);
        let mut index = lock(&self.index);
        index.longest = index.longest.max(range.end - range.start);
        index.objects.insert((range.start, object.serial), object);
        if index.objects.len() > index.sweep_at {
            index.objects.retain(|_, object| is_needed(object));
            index.sweep_at = SMALLEST_SWEEP.max(2 * index.objects.len());
        }
    }
}
