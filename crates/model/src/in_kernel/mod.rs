//! What the checks inside kernels need to know of a call, and the faults that they find.

mod call;
mod download;
mod explain;
mod launch;

pub use crate::objects::Image;
pub use download::Download;
pub use explain::Case;
pub use launch::{Given, Launching};
