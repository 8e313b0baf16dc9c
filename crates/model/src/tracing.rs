//! What a trace needs of the model.

use crate::host::{ProgramMemory, Sources};
use crate::record::programs;
use crate::state::kernel_facts::KernelFacts;
use crate::state::objects::{Kernel, Object, Program};
use crate::state::signature;
use crate::{Check, Lookups, Model};
use clwhy_api::{Address, Handle};
use clwhy_launch::NdRange;
use clwhy_launch::program::Translation;
use clwhy_launch::signature::{Parameter, Signature, Takes};
use std::sync::Arc;

/// One that the driver has just made, and the model has yet to record.
pub struct NewKernel(Handle, Arc<KernelFacts>);

impl NewKernel {
    pub fn of(
        model: &Model,
        cache: &Lookups,
        host: &dyn Sources,
        [program, kernel]: [Handle; 2],
        name: &str,
    ) -> Option<Self> {
        let program = model.objects.get(cache, program);
        let program = program.as_ref().and_then(Object::typed);
        Some(Self(
            kernel,
            programs::kernel_facts(host, program, kernel, name)?,
        ))
    }

    /// The same for all kernels of one name and one source. None without a source.
    pub fn identity(&self) -> Option<u64> {
        (!self.1.build_ids.is_empty()).then_some(self.1.identity)
    }

    /// It builds nothing.
    pub fn signature(&self, host: &dyn Sources) -> Option<Signature> {
        let (name, count) = (&self.1.name, self.1.argument_count());
        let is_vague = |it: &Parameter| matches!(it.takes, Takes::Value { size: None, .. });
        let read = || {
            let signature = self
                .1
                .live_builds()
                .find_map(|it| host.signature(&it, name))?;
            (signature.parameters.len() == count as usize).then_some(signature)
        };
        match signature::ask(host, self.0, name, count) {
            Some(told) if !told.parameters.iter().any(is_vague) => Some(told),
            told => read().or(told),
        }
    }
}

/// The same for all kernels of one name in one program.
pub fn kernel_identity(model: &Model, cache: &Lookups, kernel: Handle) -> Option<u64> {
    let identity = |it: &Arc<Object>| Some(it.typed::<Kernel>()?.facts.identity);
    model.objects.with(cache, kernel, |it| identity(it?))
}

/// The identity of the kernel that the call launches, and its work-items.
pub fn launch(check: &Check) -> Option<(u64, NdRange)> {
    Some((check.kernel()?.facts.identity, check.range(check.words)?))
}

/// What a program with these options is built from, if that may include files.
pub fn reading_files(
    model: &Model,
    cache: &Lookups,
    memory: &dyn ProgramMemory,
    program: Handle,
    options: Address,
) -> Option<Translation> {
    let program = model.objects.get(cache, program)?;
    let program = program.typed::<Program>()?;
    let unit = programs::translation_here(&program, memory.c_string(options))?;
    unit.may_read_files().then_some(unit)
}
