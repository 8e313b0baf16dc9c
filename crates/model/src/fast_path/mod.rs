//! Calls that are plainly in order skip the rules. If the driver refuses one, it is inspected after all.
//!
//! Each fast path assumes what the rules that it skips depend on. The test `fast_paths` holds their
//! findings against those of the ordinary path.

mod brief;
mod lifetime;
mod memo;
mod repeat;
mod streak;

pub use brief::{BriefHost, take_brief};
pub use lifetime::{Released, add_buffer, plain_buffer, plain_release};
pub use repeat::{Recall, Repeat, recall, remember};
pub use streak::continues_streak;

use crate::state::objects::Lookups;
use repeat::Repeats;

/// One thread's memory of its latest calls.
#[derive(Default)]
pub struct Cache {
    pub(crate) lookups: Lookups,
    repeats: Repeats,
}
