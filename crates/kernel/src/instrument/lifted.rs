//! The back end for SPIR-V: a kernel is lifted to OpenCL C, and instrumented as that.

use crate::{Error, FrontEnd};
use clwhy_launch::il::IlKernel;
use clwhy_launch::instrumented::{RewriteRequest, Rewritten};
use clwhy_launch::program::read_source;

pub fn rewrite(
    front_end: &FrontEnd,
    kernel: &IlKernel,
    request: &RewriteRequest,
) -> Result<Rewritten, Error> {
    let lifted = clwhy_spirv::lift(kernel, request.checks.values)?;
    let request = RewriteRequest {
        units: vec![lifted.translation],
        il: None,
        answers: request.answers.clone(),
        ..*request
    };
    let mut rewritten = super::from_source(front_end, &request)?;
    if let Rewritten::Done(program) = &mut rewritten {
        lifted.labels.apply(program, &|path| {
            Some(String::from_utf8_lossy(&read_source(path)?).into())
        });
    }
    Ok(rewritten)
}
