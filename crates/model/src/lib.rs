//! The live objects of an OpenCL program, and the rules that its calls are checked against.

mod page;
pub mod rules;

pub use page::{Example, Page};
