//! The OpenCL C front end: what the `clang` executable can tell of a program's kernels.
//!
//! Clang preprocesses the source as the driver would. The result is cut into file-scope
//! declarations, and function bodies are dropped unread, so they cost little and their errors do
//! no harm. Where a parameter's type is not plain from its spelling, clang measures it, given only
//! the declarations that it rests on. Last, the conditionals that shaped each kernel are traced to
//! the macros that they test, to learn whether a vendor's compiler could have gone another way.
//!
//! The bodies are compiled only when it is asked what a kernel does with an argument ([`Code`]), or
//! how much memory its variables take ([`FrontEnd::footprints`]).

mod cache;
mod certainty;
mod clang;
mod error;
mod fingerprint;
mod footprint;
mod headers;
mod instrument;
mod ir;
mod lexer;
mod limits;
mod markers;
mod measure;
mod options;
mod outline;
mod parameter;
mod pointees;
mod preprocess;
mod renumbering;
mod signatures;
mod unit;
mod usage;
mod vendor;

pub use clang::FrontEnd;
pub use error::Error;
pub use signatures::Survey;
pub use usage::Code;
