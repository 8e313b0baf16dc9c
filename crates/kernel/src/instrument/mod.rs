//! Rewrites a program so that its kernels check themselves.
//!
//! A back end, so far only [`source`], puts a call to the device's [`runtime`] at each access and
//! barrier.

mod runtime;
mod source;

use crate::{Error, FrontEnd};
use clwhy_launch::instrumented::{RewriteRequest, Rewritten};
use clwhy_launch::program::Translation;
use std::{panic, thread};

/// Enough for every walk of the deepest tree that is read.
const STACK_BYTES: usize = 256 << 20;

/// The instrumented program, or what must first be asked of its driver.
pub fn instrument(front_end: &FrontEnd, request: &RewriteRequest) -> Result<Rewritten, Error> {
    let rewrite = || {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        thread::scope(|scope| {
            let rewriter = builder.spawn_scoped(scope, || source::rewrite(front_end, request));
            let rewriter = rewriter.map_err(|error| Error::Failed(error.to_string()))?;
            (rewriter.join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    };
    match request.units.iter().any(Translation::may_read_files) {
        true => rewrite(),
        false => front_end.cached(("instrumented", request), rewrite),
    }
}
