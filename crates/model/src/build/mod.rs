//! Reads the two texts around a build: its options, and the compiler's log.

mod log;
mod options;

pub use log::CompilerLog;
pub use options::{Options, Word};
