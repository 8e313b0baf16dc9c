//! Shared libraries that are opened at run time.

mod linux;

pub use linux::{LOADER_NAME, Library};
