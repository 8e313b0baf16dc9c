//! Reads the two texts around a build: its options, and the compiler's log.

pub mod log;
pub mod options;
