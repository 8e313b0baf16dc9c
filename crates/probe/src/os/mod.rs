//! All that is particular to an operating system and its C library.

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
compile_error!("clwhy runs on Linux with glibc");

mod linux;
mod observer;

pub(crate) use linux::*;
pub use observer::{HeapObserver, ProcessObserver};
