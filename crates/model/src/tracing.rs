//! What a trace needs of the model.

use crate::host::{Driver, Sources};
use crate::state::objects::Program;
use crate::state::signature;
use crate::{Cache, Model};
use clwhy_api::Handle;
use clwhy_api::queries::*;
use clwhy_launch::signature::{Parameter, Signature, Takes};

/// For a trace, of a kernel that the driver has just made. It builds nothing.
pub fn signature_of_new_kernel(
    model: &Model,
    cache: &Cache,
    host: &dyn Sources,
    kernel: Handle,
    name: &str,
) -> Option<Signature> {
    let driver: &dyn Driver = host;
    let count = driver.ask(kernel).number(CL_KERNEL_NUM_ARGS)?;
    let told = signature::ask(host, kernel, name, count as u32);
    let is_vague = |it: &Parameter| matches!(it.takes, Takes::Value { size: None, .. });
    let read = || {
        let program = Handle(driver.ask(kernel).number(CL_KERNEL_PROGRAM)?);
        let program = model.objects.get(&cache.lookups, program)?;
        let builds = program.typed::<Program>()?.builds();
        let signature = builds.iter().find_map(|it| host.signature(it, name))?;
        (signature.parameters.len() as u64 == count).then_some(signature)
    };
    match told {
        Some(told) if !told.parameters.iter().any(is_vague) => Some(told),
        told => read().or(told),
    }
}
