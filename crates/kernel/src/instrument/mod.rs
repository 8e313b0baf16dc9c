//! Rewrites a program so that its kernels check themselves.
//!
//! The back end for [`source`] puts a call to the device's [`runtime`] at each access and barrier.
//! SPIR-V is [`lifted`] to source first.

mod lifted;
mod runtime;
mod source;

pub(crate) use source::experiments::experiments;
pub(crate) use source::suspicions::{Suspicion, suspicions};

use crate::{Error, FrontEnd, includes};
use clwhy_launch::instrumented::{RewriteRequest, Rewritten};
use std::{panic, thread};

/// Enough for every walk of the deepest tree that is read.
const STACK_BYTES: usize = 256 << 20;

pub(crate) fn on_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let worker = worker.map_err(|error| Error::Failed(error.to_string()))?;
        (worker.join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

/// The instrumented program, or what must first be asked of its driver.
pub fn instrument(front_end: &FrontEnd, request: &RewriteRequest) -> Result<Rewritten, Error> {
    match &request.il {
        Some(kernel) => lifted::rewrite(front_end, kernel, request),
        None => from_source(front_end, request),
    }
}

fn from_source(front_end: &FrontEnd, request: &RewriteRequest) -> Result<Rewritten, Error> {
    let rewrite = || on_large_stack(|| source::rewrite(front_end, request));
    let RewriteRequest {
        units,
        checks,
        compiler,
        files,
        ..
    } = request;
    if files.is_some() && *files != includes(units).map(|it| it.digest) {
        return Err(Error::Unsuited(
            "a file that it includes has changed since it was built",
        ));
    }
    let is_done = |it: &Rewritten| matches!(it, Rewritten::Done(_));
    front_end.cached_with_files(
        units,
        ("instrumented", units, checks, compiler),
        rewrite,
        is_done,
    )
}
