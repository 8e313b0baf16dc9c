//! This machine's devices: what they state, and what they really allocate.

mod bench;
mod lift;
mod listing;
mod probe;
mod trial;

pub use listing::{Found, Listing, Place, survey};
pub use probe::probe;
pub use trial::Trial;
