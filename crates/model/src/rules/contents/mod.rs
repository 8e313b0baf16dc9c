//! Reads of memory that nothing has written.

pub mod record;
pub mod unwritten_input;
pub mod unwritten_read;
