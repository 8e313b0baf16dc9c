//! Tests `clwhy run --check-kernels` with random kernels.
//!
//! Each seed gives a correct kernel, whose results clwhy must leave alone, and a variant with one
//! fault, which clwhy must report. [`generate`] writes the two, and [`check`] runs them.

mod case;
mod driver;
mod grammar;

pub use case::{Case, Fault, Features, Kernel, Space};
pub use driver::{
    Incident, Options, Outcome, Tally, check, check_with, compile_to_spirv, device_features,
};
pub use grammar::generate;
