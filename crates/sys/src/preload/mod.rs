//! How a library gets into a program that does not ask for it, and what keeps it out.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::{FIT_FOLDER, VARIABLE, can_name, imports};

/// Why no library of clwhy's is loaded into a program.
pub enum Obstacle {
    /// It runs with the rights of its owner or its group.
    SetId,
    OtherArchitecture,
    Static,
}
