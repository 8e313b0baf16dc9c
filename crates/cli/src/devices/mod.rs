//! This machine's devices: what they state, and what they really allocate.

mod bench;
mod choice;
mod lift;
mod listing;
mod probe;
mod trial;

pub use choice::{choose, find, read_dump};
pub use listing::{Found, Listing, Place};
pub use probe::probe;
pub use trial::Trial;
