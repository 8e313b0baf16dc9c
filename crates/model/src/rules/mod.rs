//! The rules, by subject. Each is one file: its page, its fault, its check and its words.

pub mod arguments;
pub mod contents;
pub mod events;
pub mod extensions;
pub mod general;
pub mod handles;
pub mod host_memory;
pub mod images;
pub mod kernels;
pub mod launch;
pub mod memory;
pub mod order;
pub mod process;
pub mod programs;
pub mod queries;
pub mod resources;
pub mod setup;
pub mod sweep;

/// What nearly every rule's file uses.
mod prelude {
    pub use crate::ids::Named;
    pub use crate::page;
    pub use crate::rule::Rule;
    pub use crate::text::*;
    pub use crate::{Cause, Diagnosis, FaultClass, Site};
    pub use serde::{Deserialize, Serialize};

    #[inline]
    pub fn fault_if<F>(is_broken: bool, fault: impl FnOnce() -> F) -> Result<(), F> {
        if is_broken { Err(fault()) } else { Ok(()) }
    }
}
