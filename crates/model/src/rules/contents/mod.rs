//! Reads of memory that nothing has written.

mod report;
pub mod unwritten_input;
pub mod unwritten_read;
