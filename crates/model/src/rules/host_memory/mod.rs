//! Faults in the memory that a program lends to OpenCL. Drivers accept all of them.

pub mod host_memory_changed;
pub mod host_memory_freed;
pub mod host_overflow;
pub mod read_not_awaited;
pub mod svm_freed;

use crate::Site;
use serde::{Deserialize, Serialize};
use std::fmt;

/// What makes the end of a command known to the program.
const WAITS: &str = "clFinish, clWaitForEvents or a later blocking call in its in-order queue";

/// A command that needs some memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Use {
    pub site: Site,
    /// Of a launch.
    pub kernel: Option<String>,
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kernel {
            Some(kernel) => write!(f, "a launch of kernel `{kernel}`"),
            None => f.write_str(self.site.call.name()),
        }
    }
}
