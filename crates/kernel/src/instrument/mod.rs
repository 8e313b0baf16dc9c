//! Rewrites a program so that its kernels check themselves.
//!
//! [`read`] preprocesses each unit with the driver's own macros and has clang parse it. [`program`]
//! and [`divergence`] learn what must be known across functions, and [`write`] splices the checks
//! into the text, ahead of which go the functions in `device`. [`prove`] writes down what a launch
//! must be like for checks to be needless.

mod builtins;
mod divergence;
mod path;
mod program;
mod prove;
mod read;
mod write;

use crate::{Error, FrontEnd};
use clwhy_launch::instrumented::{Request, Rewritten};
use clwhy_launch::signature::Translation;
use program::Program;
use read::Reading;
use std::{panic, thread};

/// Enough for every walk of the deepest tree that is read.
const STACK_BYTES: usize = 256 << 20;

impl FrontEnd {
    /// The instrumented program of a program, or what must first be asked of its driver.
    pub fn instrument(&self, request: &Request) -> Result<Rewritten, Error> {
        let rewrite = || {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            thread::scope(|scope| {
                let rewriter = builder.spawn_scoped(scope, || self.rewrite(request));
                let rewriter = rewriter.map_err(|error| Error::Failed(error.to_string()))?;
                (rewriter.join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
            })
        };
        match request.units.iter().any(Translation::may_read_files) {
            true => rewrite(),
            false => self.cached(("instrumented", request), rewrite),
        }
    }

    fn rewrite(&self, request: &Request) -> Result<Rewritten, Error> {
        let units = match read::units(self, request)? {
            Reading::Done(units) => units,
            Reading::Questions(questions) => return Ok(Rewritten::Questions(questions)),
        };
        let program = Program::survey(&units)?;
        Ok(Rewritten::Done(write::instrument(&program, request.deep)))
    }
}
