//! Memory that processes share.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::Handle;

use std::io;
use std::ptr::NonNull;

/// A mapped `T`, all zeros at first. Only the pages that are written to take memory.
pub struct Shared<T: Atomics>(NonNull<T>);

/// # Safety
/// The type must be all atomic integers, which take any bits and any concurrent writes.
pub unsafe trait Atomics {}

impl<T: Atomics> Shared<T> {
    /// A new one, and the handle through which another process can map it.
    pub fn create() -> io::Result<(Self, Handle)> {
        system::create(size_of::<T>()).map(|(start, handle)| (Self(start.cast()), handle))
    }

    pub fn map(handle: &Handle) -> io::Result<Self> {
        system::map(handle, size_of::<T>()).map(|start| Self(start.cast()))
    }

    /// One that no other process sees.
    pub fn private() -> io::Result<Self> {
        system::private(size_of::<T>()).map(|start| Self(start.cast()))
    }
}

impl<T: Atomics> std::ops::Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the mapping has the type's size and outlives the borrow, and the type is all atomics.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Atomics> Drop for Shared<T> {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `self` made, and no borrow of it is left.
        unsafe { system::unmap(self.0.cast(), size_of::<T>()) }
    }
}

// SAFETY: it only hands out shared references to atomics.
unsafe impl<T: Atomics> Send for Shared<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Atomics> Sync for Shared<T> {}
