//! The back end for OpenCL C source.
//!
//! [`read`] preprocesses each unit with the driver's own macros and has clang parse it. [`program`],
//! [`divergence`] and [`intervals`] learn what must be known across functions, and [`write`] splices
//! the checks into the text, ahead of which goes the runtime. [`prove`] writes down what a launch must be like
//! for checks to be needless.

mod arithmetic;
mod divergence;
mod endless;
pub mod experiments;
mod intervals;
mod path;
mod program;
mod prove;
mod read;
mod stretches;
pub mod suspicions;
mod write;

use crate::{Error, FrontEnd};
use clwhy_launch::instrumented::{RewriteRequest, Rewritten};
use program::ParsedProgram;
use read::Progress;

pub fn rewrite(front_end: &FrontEnd, request: &RewriteRequest) -> Result<Rewritten, Error> {
    let units = match read::units(front_end, request)? {
        Progress::Done(units) => units,
        Progress::Questions(questions) => return Ok(Rewritten::Questions(questions)),
    };
    let program = ParsedProgram::survey(&units)?;
    Ok(Rewritten::Done(write::instrument(&program, request.checks)))
}
