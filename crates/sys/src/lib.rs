//! What clwhy asks of the operating system.
//!
//! Each module offers portable types and functions, and has each system's way in its `linux.rs` and
//! `windows.rs`.

#![allow(unsafe_code)]

pub mod circumstances;
pub mod clock;
#[cfg(windows)]
pub mod injection;
pub mod ipc;
pub mod limits;
pub mod memory;
#[cfg(windows)]
pub mod win32;

#[cfg(feature = "tool")]
pub mod child;
#[cfg(feature = "tool")]
pub mod library;
#[cfg(feature = "tool")]
pub mod machine;
#[cfg(feature = "tool")]
pub mod paths;
#[cfg(feature = "tool")]
pub mod preload;
#[cfg(feature = "tool")]
pub mod process;
#[cfg(feature = "tool")]
pub mod signals;
#[cfg(feature = "tool")]
pub mod terminal;
