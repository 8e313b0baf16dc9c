//! Faults in the memory that a program lends to OpenCL. Drivers accept all of them.

pub mod host_memory_changed;
pub mod host_memory_freed;
pub mod host_overflow;
pub mod read_not_awaited;
pub mod svm_freed;

/// What makes the end of a command known to the program.
const WAITS: &str = "clFinish, clWaitForEvents or a later blocking call in its in-order queue";
