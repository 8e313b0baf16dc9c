//! Traces: the stored form, and all that is made from it.
//!
//! A [`file`] holds the probe's records as they came. A [`Playback`] merges them by time, names the
//! objects, and tells an [`Observer`] of each call, command and change of memory. The log, the
//! tables, the timeline and the page are observers, so one pass in bounded memory serves them all.

pub mod chrome;
pub mod file;
pub mod log;
mod objects;
mod observer;
pub mod page;
mod plan;
mod playback;
mod spell;
pub mod tables;

use clwhy_report::units;
pub use objects::{
    Argument, Arguments, Build, CallLine, Detail, Memory, Named, Object, Processor, Queue, noun,
};
pub use observer::{Call, Change, Command, Execution, Observer, Thread, Window};
pub use playback::{Overview, Playback, bytes_of};
pub use spell::spell_value;
