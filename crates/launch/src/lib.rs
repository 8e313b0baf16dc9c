//! Programs, kernels and launches, as the probe, the model and the kernel front end describe them
//! to one another.

pub mod footprint;
pub mod instrumented;
pub mod options;
pub mod program;
pub mod signature;
pub mod usage;
