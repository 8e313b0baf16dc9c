//! What clwhy tells its users, as data: the stored forms and their renderers.
//!
//! Nothing here knows how a finding was found.

mod diagnosis;
mod finding;
mod fingerprint;
mod kernels;
mod memory;
pub mod sarif;
mod stored;
mod sweep;
pub mod terminal;
mod text;

pub use finding::{
    Cause, CheckOff, Excerpt, Finding, Follower, Frame, KernelPlace, Mark, RecentCall, Related,
    Report, Severity, Suppressed,
};
pub use kernels::{CheckedKernel, CheckedKernels, Omission};
pub use memory::{DeviceMemory, Memory, Unreleased};
pub use stored::ReportError;
pub use sweep::{Outcome, SweptSite};
pub use text::plain;
