//! The OpenCL C front end: analyses a program's kernels with the `clang` executable, and
//! instruments them.

mod analysis;
mod clang;
mod error;
mod examination;
mod instrument;
mod lint;
mod spots;
mod stand_in;
mod syntax;

pub use analysis::fingerprint::fingerprint;
pub use analysis::footprint::footprints;
pub use analysis::included::included_files;
pub use analysis::need::need;
pub use analysis::pointees::pointees;
pub use analysis::signatures::{Survey, survey};
pub use analysis::usage::{Code, code};
pub use clang::FrontEnd;
pub use clang::includes::{Includes, includes};
pub use error::Error;
pub use examination::examine;
pub use instrument::instrument;
pub use lint::lint;
pub use syntax::lexer::without_comments;
