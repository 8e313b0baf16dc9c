//! From a handle to its object.
//!
//! The table is split into many maps with a lock each, and every thread has a cache in front of it.
//! A cached object that is still live is the right one, since its handle cannot have been reused, so
//! a repeated lookup takes no lock and writes to no shared memory.

mod classify;

pub use classify::Classified;

use super::{Detail, Object};
use crate::{Site, lock};
use clwhy_api::Handle;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const SHARD_BITS: u32 = 6;
const CACHE_BITS: u32 = 11;
/// A released object is remembered until at least this many others have been created.
const REMEMBERED_FOR: u64 = 1 << 14;
const SMALLEST_SWEEP: usize = 512;

fn bucket(handle: Handle, bits: u32) -> usize {
    (handle.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - bits)) as usize
}

#[derive(Default)]
#[repr(align(64))]
struct Shard {
    objects: FxHashMap<Handle, Arc<Object>>,
    sweep_at: usize,
}

pub struct Table {
    shards: [Mutex<Shard>; 1 << SHARD_BITS],
    latest_serial: AtomicU64,
    /// The bounds of all handles so far, which tell most numbers from handles without a lookup.
    lowest: AtomicU64,
    highest: AtomicU64,
}

/// Why a handle names no object that the program has a reference to.
pub enum Absent {
    Unknown,
    Released,
}

type CacheLine = (Handle, Option<Arc<Object>>);

#[inline(always)]
fn live((cached, object): &CacheLine, handle: Handle) -> Option<&Arc<Object>> {
    object
        .as_ref()
        .filter(|it| *cached == handle && it.is_live())
}

/// One thread's recent lookups.
pub struct Lookups {
    lines: RefCell<Box<[CacheLine; 1 << CACHE_BITS]>>,
}

impl Default for Lookups {
    fn default() -> Self {
        let lines = vec![(Handle::NULL, None); 1 << CACHE_BITS];
        let lines = lines.try_into().ok().expect("the length is the array's");
        Self {
            lines: RefCell::new(lines),
        }
    }
}

impl Lookups {
    #[inline(always)]
    pub fn give_back(&self, object: Arc<Object>) {
        let handle = object.handle;
        self.lines.borrow_mut()[bucket(handle, CACHE_BITS)] = (handle, Some(object));
    }
}

impl Default for Table {
    fn default() -> Self {
        Self {
            shards: std::array::from_fn(|_| Mutex::default()),
            latest_serial: AtomicU64::new(0),
            lowest: AtomicU64::new(u64::MAX),
            highest: AtomicU64::new(0),
        }
    }
}

impl Table {
    pub fn latest_serial(&self) -> u64 {
        self.latest_serial.load(Relaxed)
    }

    pub fn take_serial(&self) -> u64 {
        self.latest_serial.fetch_add(1, Relaxed) + 1
    }

    /// Adds an object with one reference, in place of any that had this handle before.
    #[inline(always)]
    pub fn insert(
        &self,
        cache: &Lookups,
        handle: Handle,
        born: Site,
        owner: Option<Arc<Object>>,
        detail: Detail,
    ) {
        let serial = self.take_serial();
        let context_handle = match (&detail, &owner) {
            (Detail::Context(_), _) => handle,
            (_, owner) => owner.as_ref().map_or(Handle::NULL, |it| it.context_handle),
        };
        let object = Arc::new(Object {
            kind: detail.kind(),
            context_handle,
            shape: detail.shape(),
            handle,
            serial,
            born,
            owner,
            detail,
            activity: Default::default(),
            references: 1.into(),
            holds: 1.into(),
            last_release: 0.into(),
            released_after: 0.into(),
            lent: false.into(),
            retained: false.into(),
            was_argument: false.into(),
        });
        self.enter(cache, object);
    }

    fn enter(&self, cache: &Lookups, object: Arc<Object>) {
        let (handle, serial) = (object.handle, object.serial);
        if let Some(owner) = &object.owner {
            owner.hold();
        }
        if !self.may_know(handle) {
            self.lowest.fetch_min(handle.0, Relaxed);
            self.highest.fetch_max(handle.0, Relaxed);
        }
        cache.lines.borrow_mut()[bucket(handle, CACHE_BITS)] = (handle, Some(object.clone()));

        let mut shard = lock(&self.shards[bucket(handle, SHARD_BITS)]);
        if let Some(replaced) = shard.objects.insert(handle, object) {
            // Its release went unseen, but no cache may serve it again.
            replaced.references.store(0, Relaxed);
        } else if shard.objects.len() > shard.sweep_at {
            let recent = |object: &Object| {
                serial.saturating_sub(object.released_after.load(Relaxed)) < REMEMBERED_FOR
            };
            shard.objects.retain(|_, it| it.is_held() || recent(it));
            shard.sweep_at = SMALLEST_SWEEP.max(2 * shard.objects.len());
        }
    }

    #[inline]
    fn may_know(&self, handle: Handle) -> bool {
        (self.lowest.load(Relaxed)..=self.highest.load(Relaxed)).contains(&handle.0)
    }

    /// With the released objects that are still remembered, in no order.
    pub fn all(&self) -> Vec<Arc<Object>> {
        let mut all = Vec::new();
        for shard in &self.shards {
            all.extend(lock(shard).objects.values().cloned());
        }
        all
    }

    /// The objects that the program has a reference to, oldest first.
    pub fn live(&self) -> Vec<Arc<Object>> {
        let mut live = self.all();
        live.retain(|it| it.is_live());
        live.sort_by_key(|it| it.serial);
        live
    }

    /// The latest object with this handle, live or released.
    pub fn get(&self, cache: &Lookups, handle: Handle) -> Option<Arc<Object>> {
        self.with(cache, handle, |object| object.cloned())
    }

    /// Takes a live object out of the cache, until [`Lookups::give_back`]. That spares two changes of
    /// its reference count, each of which costs an Intel processor as much as a hundred instructions.
    #[inline(always)]
    pub fn take_live(&self, cache: &Lookups, handle: Handle) -> Option<Arc<Object>> {
        self.with_live(cache, handle, |it| it.ok().map(drop))?;
        cache.lines.borrow_mut()[bucket(handle, CACHE_BITS)]
            .1
            .take()
    }

    /// For a table that a child has inherited, whose locks may never be released.
    pub fn get_without_waiting(&self, handle: Handle) -> Option<Arc<Object>> {
        let shard = self.shards[bucket(handle, SHARD_BITS)].try_lock().ok()?;
        shard.objects.get(&handle).cloned()
    }

    /// Lends the object to `inspect`, which must not look up another.
    #[inline(always)]
    pub fn with<R>(
        &self,
        cache: &Lookups,
        handle: Handle,
        inspect: impl FnOnce(Option<&Arc<Object>>) -> R,
    ) -> R {
        let mut lines = cache.lines.borrow_mut();
        let index = bucket(handle, CACHE_BITS);
        let hit = live(&lines[index], handle).is_some();
        let found = hit || (self.may_know(handle) && self.fill(&mut lines[..], handle));
        inspect(lines[index].1.as_ref().filter(|_| found))
    }

    /// Like [`Self::with`], with the fewest instructions for an object that is live and cached.
    #[inline(always)]
    pub fn with_live<R>(
        &self,
        cache: &Lookups,
        handle: Handle,
        inspect: impl FnOnce(Result<&Arc<Object>, Absent>) -> R,
    ) -> R {
        let mut lines = cache.lines.borrow_mut();
        let index = bucket(handle, CACHE_BITS);
        let found = if let Some(object) = live(&lines[index], handle) {
            Ok(object)
        } else if self.may_know(handle) && self.fill(&mut lines[..], handle) {
            live(&lines[index], handle).ok_or(Absent::Released)
        } else {
            Err(Absent::Unknown)
        };
        inspect(found)
    }

    /// Like [`Self::with_live`] if it `may_search`. Otherwise a handle that may be known and is not
    /// in the cache counts as released.
    #[inline(always)]
    pub fn with_cached<R>(
        &self,
        cache: &Lookups,
        handle: Handle,
        may_search: bool,
        inspect: impl FnOnce(Result<&Arc<Object>, Absent>) -> R,
    ) -> R {
        if may_search {
            return self.with_live(cache, handle, inspect);
        }
        let lines = cache.lines.borrow_mut();
        let index = bucket(handle, CACHE_BITS);
        inspect(match live(&lines[index], handle) {
            Some(object) => Ok(object),
            None if self.may_know(handle) => {
                std::hint::cold_path();
                live(&lines[index ^ 1], handle).ok_or(Absent::Released)
            }
            None => Err(Absent::Unknown),
        })
    }

    /// Brings the object into its line, if there is one. A live object that it displaces goes to the
    /// neighbouring line, or a kernel and its argument could evict each other at every call.
    #[cold]
    #[inline(never)]
    fn fill(&self, lines: &mut [CacheLine], handle: Handle) -> bool {
        let (index, shard) = (bucket(handle, CACHE_BITS), bucket(handle, SHARD_BITS));
        let near = live(&lines[index ^ 1], handle).cloned();
        let found = near.or_else(|| lock(&self.shards[shard]).objects.get(&handle).cloned());
        let Some(object) = found else { return false };
        let displaced = std::mem::replace(&mut lines[index], (handle, Some(object)));
        if live(&displaced, displaced.0).is_some() {
            lines[index ^ 1] = displaced;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::StackId;

    fn create(table: &Table, cache: &Lookups, handle: u64) -> Arc<Object> {
        table.insert(cache, Handle(handle), Site::ANY, None, Detail::Sampler);
        table.get(cache, Handle(handle)).unwrap()
    }

    #[test]
    fn a_reused_handle_names_the_new_object_in_every_thread() {
        let (table, here, there) = (Table::default(), Lookups::default(), Lookups::default());
        let old = create(&table, &here, 64);
        old.release(0, || StackId(7));
        assert_eq!(
            table.get(&there, Handle(64)).unwrap().last_release(),
            StackId(7)
        );
        let new = create(&table, &there, 64);
        assert_eq!(table.get(&here, Handle(64)).unwrap().serial, new.serial);
    }

    #[test]
    fn two_handles_of_one_line_are_both_cached() {
        let (table, cache) = (Table::default(), Lookups::default());
        let line = |it: &u64| bucket(Handle(*it), CACHE_BITS);
        let handles = [8, (9..).find(|it| line(it) == line(&8)).unwrap()];
        handles
            .iter()
            .for_each(|it| _ = create(&table, &cache, *it));
        table.get(&cache, Handle(8));
        for handle in handles.map(Handle) {
            let cached = table.with_cached(&cache, handle, false, |it| Some(it.ok()?.handle));
            assert_eq!(cached, Some(handle));
        }
    }

    #[test]
    fn memory_follows_the_live_objects_and_not_the_calls() {
        let (table, cache) = (Table::default(), Lookups::default());
        let kept = create(&table, &cache, 8);
        for handle in 2..400_000 {
            let object = create(&table, &cache, handle * 8);
            object.release(table.latest_serial(), StackId::default);
        }
        let size: usize = table.shards.iter().map(|it| lock(it).objects.len()).sum();
        assert!(
            size < 4 * REMEMBERED_FOR as usize,
            "{size} objects are kept"
        );
        assert_eq!(table.get(&cache, Handle(8)).unwrap().serial, kept.serial);
    }

    #[test]
    fn an_owner_is_held_until_its_last_dependent_is_released() {
        let (table, cache) = (Table::default(), Lookups::default());
        let owner = create(&table, &cache, 8);
        table.insert(
            &cache,
            Handle(16),
            Site::ANY,
            Some(owner.clone()),
            Detail::Sampler,
        );
        owner.release(0, StackId::default);
        assert!(owner.is_held() && !owner.is_live());
        let dependent = table.get(&cache, Handle(16)).unwrap();
        dependent.release(0, StackId::default);
        assert!(!owner.is_held());
    }
}
