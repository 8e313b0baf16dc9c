//! What orders commands, and which of them the program has seen end.
//!
//! Commands are numbered along lanes, on which each follows the one before. An in-order queue is
//! one lane; an out-of-order queue has one for each chain of commands in flight. A lane and a
//! number name a [`Command`]. An [`Ancestry`] is a vector clock over lanes, with the user events
//! that are waited for, directly or not. What has ended is dropped from it, so with one in-order
//! queue it stays empty and free. With many lanes, clocks share what they have in common.
//!
//! "Ended" always means that the program has observed the end, however early the device got there.
//! Where the model must simplify, it errs towards more order and earlier ends, which hides faults
//! and never invents one.

mod ancestry;
mod command;
mod lane;
#[cfg(test)]
mod tests;
mod timeline;
mod trie;
mod wait;

pub use ancestry::{Ancestry, Callback, Callbacks, Gate};
pub use command::Command;
pub use lane::{Loan, RunningLaunch};
pub use timeline::{Fence, Timeline};
pub use wait::{Manner, Wait};
