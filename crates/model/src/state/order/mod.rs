//! What orders commands, and which of them the program has seen end.
//!
//! Commands are numbered along chains, on which each follows the one before. An in-order queue is
//! one chain; an out-of-order queue has as many as its commands in flight need. A chain and a
//! number name a [`Command`]. A [`VectorClock`] has a number for each chain, and the user events
//! that are waited for, directly or not. What has ended is dropped from it, so with one in-order
//! queue it stays empty and free. With many chains, clocks share what they have in common.
//!
//! "Ended" always means that the program has observed the end, however early the device got there.
//! Where the model must simplify, it errs towards more order and earlier ends, which hides faults
//! and never invents one.

mod chain;
mod clock;
mod command;
#[cfg(test)]
mod tests;
mod timeline;
mod trie;
mod wait;

pub use chain::{RunningLaunch, UnflushedDependency};
pub use clock::{Callback, Callbacks, UserEvent, VectorClock};
pub use command::Command;
pub use timeline::{Fence, Timeline};
pub use wait::{Wait, WaitKind};
