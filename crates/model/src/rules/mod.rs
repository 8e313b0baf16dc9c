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
pub mod source;
pub mod sweep;

/// What the rules' files have in common.
mod prelude {
    pub use crate::argument::Argument;
    pub use crate::host::Driver;
    pub use crate::ids::Named;
    pub use crate::page;
    pub use crate::rule::Rule;
    pub use crate::state::objects::{DeviceFacts, Memory, Object, Ref};
    pub use crate::text::*;
    pub use crate::{ArgumentUse, Cause, Diagnosis, FaultClass, Site};
    pub use clwhy_api::{Address, CallId, Handle, Status};
    pub use serde::{Deserialize, Serialize};

    /// Keeps the making of a fault out of the code that every call runs.
    #[cold]
    #[inline(never)]
    fn made<F>(fault: impl FnOnce() -> F) -> F {
        fault()
    }

    #[inline(always)]
    pub fn fault_if<F>(is_broken: bool, fault: impl FnOnce() -> F) -> Result<(), F> {
        if is_broken { Err(made(fault)) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn fault_if_some<T, F>(found: Option<T>, fault: impl FnOnce(T) -> F) -> Result<(), F> {
        found.map_or(Ok(()), |it| Err(made(|| fault(it))))
    }

    /// For [`Rule::key`].
    pub fn key_of(value: impl std::hash::Hash) -> u64 {
        std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, value)
    }
}
