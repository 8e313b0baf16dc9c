//! What clwhy tells its users, as data: the stored forms and their renderers.
//!
//! Nothing here knows how a finding was found.

mod finding;
pub mod kernel_name;
mod kernels;
mod memory;
mod profile;
mod report;
pub mod sarif;
mod source_file;
mod sweep;
pub mod terminal;
mod text;
pub mod units;

pub use clwhy_model::Cause;
pub use finding::{
    Excerpt, Finding, Follower, Frame, KernelPlace, Mark, RecentCall, Related, Saving, Severity,
};
pub use kernels::{CheckedKernel, CheckedKernels, Omission};
pub use memory::{DeviceMemory, Memory, Unreleased};
pub use profile::{Activity, ActivityKind, HotKernel, Profile, ProfileLine};
pub use report::{CheckOff, Report, ReportError, Suppressed};
pub use sweep::{Outcome, SweptSite};
pub use text::plain;
