//! This machine's devices: what they state, and what they really allocate.

mod advice;
mod lift;
mod listing;
mod measure;
mod search;
mod tester;

pub use lift::{Lifted, lift};
pub use listing::{DeviceLocator, Listing, LocalDevice, survey};
pub use measure::measure;
pub use search::MemorySearch;
