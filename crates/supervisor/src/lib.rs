//! Runs a program under the probe, and gathers its findings.

pub mod capturing;
pub mod controls;
pub mod front_end;
pub mod output;
pub mod policy;
pub mod profiling;
pub mod run;
pub mod selection;
pub mod sweep;
mod symbols;
pub mod tracing;
pub mod triage;

/// The exit status of a failure of clwhy's own, as opposed to the program's.
pub const OWN_FAILURE: u8 = 125;
