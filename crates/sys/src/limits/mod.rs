//! What this process may use.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::{get, set};

#[derive(Clone, Copy)]
pub enum Limit {
    AddressSpace,
    CoreDump,
    FileSize,
    Stack,
}
