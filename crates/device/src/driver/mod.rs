//! Using OpenCL from clwhy itself.
//!
//! The executable never links a loader: it has to start on a machine that has none, or an old one.
//! And a driver may crash, hang or print, so it is only ever opened inside a [`Job`], which runs in
//! a child process.

mod child;
#[allow(unsafe_code)]
mod functions;
#[allow(unsafe_code)]
mod icd;
#[allow(unsafe_code)]
mod objects;
#[allow(unsafe_code)]
mod platform;
mod service;
mod supervise;

pub use child::{Job, Reporter, job_kind};
pub use functions::{CallFailure, Info};
pub use icd::{Dispatch, Icd, extension};
pub use objects::{Block, Buffer, Context, Kernel, Mapping, Program, Queue};
pub use platform::{LiveDevice, Loader, Platform, open_library};
pub use service::{Server, Service, service_kind};
pub use supervise::{Conditions, Stop, each, run};

/// The hidden subcommand that runs a job.
pub const SUBCOMMAND: &str = "driver-job";
