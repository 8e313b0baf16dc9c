//! All that is particular to an operating system and its C library.

#[cfg(not(any(all(target_os = "linux", target_env = "gnu"), windows)))]
compile_error!("clwhy runs on Linux with glibc, and on Windows");

mod frames;
mod global_allocator;
#[cfg(unix)]
mod linux;
mod observer;
mod spare_stack;
#[cfg(windows)]
mod windows;

pub use frames::{has_left_every_hook, unwind};
pub use global_allocator::is_short_of_memory;
#[cfg(unix)]
pub(crate) use linux::*;
pub use observer::{CrashObserver, HeapObserver, ProcessObserver};
pub use spare_stack::with_room;
#[cfg(windows)]
pub(crate) use windows::*;

/// No system has smaller pages, so memory within such a span is all readable or all not.
pub const SMALLEST_PAGE: u64 = 4096;
