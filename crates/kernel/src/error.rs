//! Why a program's kernels could not be read.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot run {clang:?}: {cause}")]
    Run { clang: PathBuf, cause: io::Error },
    #[error("clang was stopped after {0:?}")]
    TimedOut(Duration),
    #[error("{0} is larger than {1} bytes")]
    TooLarge(&'static str, usize),
    #[error("clang failed: {0:?}")]
    Failed(String),
    /// With all that clang said.
    #[error("clang finds errors in the source")]
    Refused(String),
    #[error("cannot write the embedded headers to a temporary folder: {0}")]
    Headers(io::Error),
    #[error("the driver's compiler may have seen other code than clang does")]
    Uncertain,
    /// With the reason.
    #[error("{0}")]
    Unsuited(&'static str),
    #[error("clang was no longer needed")]
    Stopped,
    #[error("-cl-std={0:?} is not a language that clwhy reads")]
    Language(String),
    #[error(transparent)]
    Unlifted(#[from] clwhy_spirv::Refusal),
}
