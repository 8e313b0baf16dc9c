//! State that each process makes for itself.

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

/// It is set as the probe starts, and set anew in a forked child, since the parent's locks may be
/// held by threads that the child does not have. No value is ever dropped.
pub struct PerProcess<T>(AtomicPtr<T>);

impl<T: Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn set(&self, value: Option<T>) {
        let value = value.map_or(std::ptr::null_mut(), |it| Box::into_raw(Box::new(it)));
        self.0.store(value, Release);
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: it is NULL, or was leaked in `set`.
        unsafe { self.0.load(Acquire).as_ref() }
    }
}
