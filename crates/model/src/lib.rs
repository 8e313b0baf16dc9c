//! The live objects of an OpenCL program, and the rules that its calls are checked against.
//!
//! A call's [`Passage`] has `inspect` apply the [`rules`] before the driver sees the call and again
//! if the driver refuses it, and has `record` bring the state up to date. A broken rule is a typed
//! [`Fault`] that goes to the [`Host`]; it is put into words elsewhere, and later.
//!
//! The modules are listed in layers, the lowest first. No lock here is held while another is taken,
//! nor across a call to the host.

// Plain values.
mod argument;
mod geometry;
mod ids;
pub mod paths;
mod span_index;
mod spirv;
mod sync;
mod text;

// What a rule consists of, and what the model asks of its process.
mod build;
pub mod host;
pub mod rule;

// What is known of the program.
mod state;

// The rules.
pub mod binding;
mod deferred;
mod fault;
pub mod rules;
pub mod stall;

// What the checks of a call work with.
mod check;
mod model;
mod operands;

// The steps of a call.
mod inspect;
pub mod kernel_memory;
mod record;
mod track;

// What the probe calls.
pub mod controls;
pub mod exit;
pub mod fast_path;
pub mod in_kernel;
pub mod injection;
pub mod lifting;
mod passage;
pub mod rehearsal;
pub mod tracing;

pub use argument::ArgumentUse;
pub use check::{Check, Host, Reporter, SkippedCheck};
pub use deferred::DeferredCheck;
pub use fault::{Fault, PAGES};
pub use host::{
    Build, CardProcess, CardQuestion, CardUse, Fact, Frame, Gauge, HeapBlock, HostBound, HostRoom,
    Peak, RehearsedDevice, Surroundings, Variable, Watchpoint,
};
pub use ids::{FindingId, Site, StackId, ThreadId};
pub use model::Model;
pub use passage::Passage;
pub use rehearsal::Rehearsal;
pub use rule::{Binding, Cause, Diagnosis, Excerpt, FaultClass, Page};
pub use state::backing::Release;
pub use state::call::Outcome;
pub use state::census::{LiveObjects, ProcessEnd};
pub use state::objects::Lookups;
pub use state::order::{Wait, WaitKind};
pub use sync::lock;
pub use text::{bytes, counted, list, nearest, rounded, shape};
pub use track::host_memory::release_host_memory;
