//! Traces: the stored form, and all that is made from it.
//!
//! A [`file`] holds the probe's records as they came. A [`Replay`] merges them by time, names the
//! objects, and tells an [`Observer`] of each call, command and change of memory. The log, the
//! tables, the timeline and the page are observers, so one pass in bounded memory serves them all.

pub mod chrome;
pub mod file;
mod happening;
pub mod log;
pub mod page;
mod replay;
mod spell;
pub mod tables;
mod units;

pub use happening::{Call, Change, Command, Observer, Window};
pub use replay::{Overview, Replay, noun};
pub use spell::spell_value;
