//! A sparse array with a cell for each granule of the address space. It only ever grows.

use crate::os;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

const LEAF: usize = 1 << 16;
const BRANCH: usize = 1 << 13;
/// Enough for the smallest granule and addresses of 48 bits. Higher ones come only on request.
const ROOT: usize = 1 << 14;

/// An atomic word for which all zeros is a valid value.
pub trait AtomicWord: Sync + 'static {
    fn get(&self) -> u64;
    fn set(&self, value: u64);
    fn replace(&self, old: u64, new: u64) -> bool;
}

macro_rules! cell {
    ($($atomic:ty),*) => {$(
        impl AtomicWord for $atomic {
            #[inline(always)]
            fn get(&self) -> u64 {
                self.load(Relaxed) as _
            }

            #[inline(always)]
            fn set(&self, value: u64) {
                self.store(value as _, Relaxed);
            }

            fn replace(&self, old: u64, new: u64) -> bool {
                self.compare_exchange(old as _, new as _, Relaxed, Relaxed).is_ok()
            }
        }
    )*};
}

cell!(AtomicU32, AtomicU64);

/// A part of the tree that is mapped when it is first written to. `T` is an array of atomics.
struct LazyPart<T>(AtomicPtr<T>);

impl<T: 'static> LazyPart<T> {
    #[inline(always)]
    fn get(&self) -> Option<&'static T> {
        // SAFETY: it is NULL, or zeroed memory of this size that is never unmapped.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    #[cold]
    fn make(&self) -> Option<&'static T> {
        let new = os::map_zeros(size_of::<T>())?;
        if self
            .0
            .compare_exchange(null_mut(), new.cast(), AcqRel, Acquire)
            .is_err()
        {
            // SAFETY: another thread was first, so nothing else has seen this mapping.
            unsafe { os::unmap(new, size_of::<T>()) };
        }
        self.get()
    }
}

pub struct SparseArray<C>([LazyPart<[LazyPart<[C; LEAF]>; BRANCH]>; ROOT]);

impl<C: AtomicWord> SparseArray<C> {
    pub const fn new() -> Self {
        Self([const { LazyPart(AtomicPtr::new(null_mut())) }; ROOT])
    }

    #[inline(always)]
    fn leaf(&self, index: usize) -> Option<&'static [C; LEAF]> {
        self.0.get(index / LEAF / BRANCH)?.get()?[index / LEAF % BRANCH].get()
    }

    #[inline(always)]
    pub fn cell(&self, index: usize) -> Option<&'static C> {
        Some(&self.leaf(index)?[index % LEAF])
    }

    /// None if the system has no memory for it.
    #[inline(always)]
    pub fn make_cell(&self, index: usize) -> Option<&'static C> {
        let branch = self.0.get(index / LEAF / BRANCH)?;
        let leaf = &branch.get().or_else(|| branch.make())?[index / LEAF % BRANCH];
        Some(&leaf.get().or_else(|| leaf.make())?[index % LEAF])
    }

    /// The last cell from `first` to `last` that is not 0, as its index and its value.
    #[inline]
    pub fn last_used(&self, first: usize, mut last: usize) -> Option<(usize, u64)> {
        loop {
            let from = first.max(last - last % LEAF);
            let cells = self
                .leaf(last)
                .map_or(&[][..], |leaf| &leaf[from % LEAF..=last % LEAF]);
            let mut values = cells.iter().map(C::get).enumerate();
            if let Some((offset, value)) = values.rfind(|(_, value)| *value != 0) {
                return Some((from + offset, value));
            }
            last = from.checked_sub(1).filter(|last| *last >= first)?;
        }
    }
}
