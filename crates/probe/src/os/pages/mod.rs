//! Memory that is no heap's, and the threads' stacks.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use linux::*;
#[cfg(windows)]
pub use windows::*;

/// No system has smaller pages, so memory within such a span is all readable or all not.
pub const SMALLEST_PAGE: u64 = 4096;
