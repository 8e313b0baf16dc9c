//! What becomes of a whole process. The clwhy process raises these, from what the probe left.

pub mod crash;
pub mod gap;
pub mod incomplete_check;
pub mod no_calls;
pub mod partial_rehearsal;
pub mod stopped;
pub mod suspect_kernel;
pub mod used_after_fork;
