//! All that is particular to an operating system and its C library.

#[cfg(not(any(all(target_os = "linux", target_env = "gnu"), windows)))]
compile_error!("clwhy runs on Linux with glibc, and on Windows");

mod errno;
mod frames;
mod global_allocator;
#[cfg(unix)]
mod linux;
mod observer;
mod pages;
mod spare_stack;
#[cfg(windows)]
mod windows;

pub use errno::keeping_errno;
pub use frames::{has_left_every_hook, unwind};
pub use global_allocator::is_short_of_memory;
#[cfg(unix)]
pub(crate) use linux::*;
pub use observer::{CrashObserver, HeapObserver, ProcessObserver};
pub use pages::{SMALLEST_PAGE, map_zeros, unmap};
pub use spare_stack::with_room;
#[cfg(windows)]
pub(crate) use windows::*;

/// On Windows the destructors of libraries run after the probe's last work.
pub const EXITS_LAST: bool = cfg!(unix);
