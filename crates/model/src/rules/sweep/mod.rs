//! What `clwhy oom` does to a program, and how the program copes.

pub mod injected_failure;
pub mod oom_crashed;
pub mod oom_hung;
pub mod oom_ignored;
pub mod oom_leaked;

use clwhy_api::{CallId, Status};
use serde::{Deserialize, Serialize};
use std::fmt;

/// How a call was made to fail. In words it reads `fails with CL_OUT_OF_RESOURCES`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Failing {
    pub call: CallId,
    pub persistent: bool,
}

impl Failing {
    pub fn status(self) -> Option<Status> {
        crate::resource_error(self.call).filter(|_| self.call != CallId::clSVMAlloc)
    }
}

impl fmt::Display for Failing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.persistent, self.status().and_then(Status::name)) {
            (false, Some(status)) => write!(f, "fails with {status}"),
            (true, Some(status)) => write!(f, "keeps failing with {status}"),
            (false, None) => f.write_str("returns NULL"),
            (true, None) => f.write_str("keeps returning NULL"),
        }
    }
}
