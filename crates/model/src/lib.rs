//! The live objects of an OpenCL program, and the rules that its calls are checked against.
//!
//! A call passes through a [`Check`]: `inspect` applies the [`rules`] before the driver sees it and
//! again if the driver refuses it, and `record` brings the objects up to date. A broken rule is a
//! typed [`Fault`] that goes to the [`Host`]; it is put into words elsewhere, and later.
//!
//! No lock here is held while another is taken, nor across a call to the host.

mod argument;
pub mod binding;
mod build;
mod check;
mod contents;
mod driver;
mod failures;
mod fault;
mod fork;
mod geometry;
mod hazards;
mod holdings;
mod host;
mod host_memory;
pub mod in_kernel;
mod injection;
mod inspect;
pub mod kernel_memory;
mod objects;
mod order;
mod peek;
mod record;
mod rehearsal;
pub mod rule;
pub mod rules;
mod span_index;
mod spirv;
mod suspicion;
mod text;
mod touches;

pub use argument::Doubt;
pub use check::{
    ArgumentMemory, Check, Glance, LaunchedKernel, Model, Outcome, Released, Storage, source_of,
};
pub use fault::{Fault, PAGES};
pub use holdings::{
    CardQuestion, CardUse, Gauge, HostBound, HostRoom, Peak, Surroundings, Tally, Tenant,
};
pub use host::{
    FindingId, Frame, HeapBlock, Host, Lapse, Site, StackId, ThreadId, Variable, Watchpoint,
};
pub use injection::resource_error;
pub use objects::{Build, Cache, Image};
pub use order::{Manner, Wait};
pub use rehearsal::{Commitment, Fact, Rehearsal, RehearsedDevice};
pub use rule::{Binding, Cause, Diagnosis, Excerpt, FaultClass, Page};
pub use suspicion::ArgumentUse;
pub use text::{counted, list, nearest};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic under a lock is caught at the C boundary; the state it leaves is still worth having.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
