//! A kernel's private, local and constant memory, against what its device has.
//!
//! A correct launch only compares cached figures. The source is read, by the clwhy process, when
//! there is something to report or the driver's figures cannot be trusted.

mod ahead;
mod build;
mod launch;

pub use ahead::{Needs, Reported};
pub use build::{explain, failed_build};
pub use launch::LaunchMemory;

pub use crate::rules::launch::wording::{KernelSubject, Occasion};
pub use crate::state::capacity::{Capacity, PrivateStorage, Reservation};
