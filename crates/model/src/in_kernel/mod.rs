//! What the checks inside kernels need to know of a call, and the faults that they find.

mod call;
mod explain;
mod launch;

pub use explain::Case;
pub use launch::{Given, Launching};
