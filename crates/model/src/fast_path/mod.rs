//! Calls that are plainly in order skip the rules. If the driver refuses one, it is inspected after all.
//!
//! Each fast path assumes what the rules that it skips depend on. The test `fast_paths` holds their
//! findings against those of the ordinary path.

mod brief;
mod launch;
mod lifetime;

pub use brief::{BriefHost, take_brief};
pub use launch::{LaunchShape, take_launch};
pub use lifetime::{Released, add_buffer, plain_buffer, plain_release, plain_retain};
