//! One module for each subcommand: its arguments and its `main`.

pub mod checkpoint;
pub mod devices;
pub mod doctor;
pub mod driver_job;
pub mod explain;
pub mod kernel;
pub mod layer;
pub mod manual;
pub mod oom;
pub mod profile;
pub mod replay;
pub mod report;
pub mod run;
