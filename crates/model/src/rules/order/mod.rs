//! Commands and threads that nothing keeps apart, and waits that do not end.

pub mod command_race;
pub mod kernel_thread_race;
pub mod long_wait;
pub mod never_unmapped;
pub mod overlap;
pub mod reported_access;
pub mod still_mapped;
pub mod unflushed_command;
