//! Lifts a kernel from SPIR-V to OpenCL C, so that the checks of source serve for it too.
//!
//! [`module`] indexes the modules, and [`translate`] turns the kernel and all that it calls into one
//! function of the [`ir`]. [`simplify`] keeps its variables out of memory where it can, so that each
//! pointer shows what it was derived from. [`write`] gives the source, and with it the [`labels`]
//! that lead from there back to the user's lines and names.

mod graph;
mod ir;
mod labels;
mod module;
mod refusal;
mod simplify;
mod translate;
mod write;

pub use labels::Labels;
pub use refusal::Refusal;

use clwhy_launch::il::{IlKernel, Words};
use clwhy_launch::program::Translation;
use module::Module;
use std::{panic, thread};

/// Enough for the deepest calls and branches that the limits allow.
const STACK_BYTES: usize = 512 << 20;

pub struct Lifted {
    /// It has the one kernel. After the original's parameters, that takes each of
    /// [`Labels::parts`].
    pub translation: Translation,
    pub labels: Labels,
}

/// If `checks_values`, an operation whose result the kernel may drop is written so that it cannot
/// go wrong.
pub fn lift(kernel: &IlKernel, checks_values: bool) -> Result<Lifted, Refusal> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES);
        let worker = worker.spawn_scoped(scope, || lift_here(kernel, checks_values));
        let worker = worker.or(Err(Refusal::TooLarge("the memory that is left")))?;
        (worker.join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

fn lift_here(wanted: &IlKernel, checks_values: bool) -> Result<Lifted, Refusal> {
    let words = wanted.program.modules.iter().map(|it| Words::read(it));
    let words = words.collect::<Result<Vec<_>, _>>()?;
    let modules = words.iter().map(Module::index);
    let modules = modules.collect::<Result<Vec<_>, _>>()?;
    let mut kernel = translate::kernel(&modules, &wanted.name)?;
    simplify::simplify(&mut kernel, checks_values);
    let (translation, labels) = write::source(&kernel, wanted)?;
    Ok(Lifted {
        translation,
        labels,
    })
}
