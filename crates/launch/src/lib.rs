//! Programs, kernels and launches, as the probe, the model and the kernel front end describe them
//! to one another.
//!
//! [`program`] has what a program is made from, and a [`Launch`] all that one run of a kernel is
//! given. The other modules hold what the front end makes of them.

mod argument;
pub mod experiment;
pub mod footprint;
pub mod il;
mod image;
pub mod instrumented;
pub mod language;
mod launch;
pub mod lint;
pub mod number;
pub mod options;
pub mod program;
mod range;
pub mod saving;
pub mod signature;
pub mod usage;
pub mod withheld;

pub use argument::{KernelArgument, MemoryView, Passed, Sampler};
pub use image::Image;
pub use launch::{Launch, hash_of_numbers};
pub use range::NdRange;
