//! What kernels do with their pointer and image arguments.
//!
//! Clang compiles the source without optimizing it. `flow` finds all that a kernel may do, and
//! `trace` what some work-items of a given launch surely do.

mod bytes;
mod calls;
mod dimensions;
mod flow;
mod item;
mod trace;
mod value;
mod variable;

use crate::analysis::ir::Module;
use crate::clang::dialect;
use crate::{Error, FrontEnd, Survey};
use bytes::Runs;
use clwhy_launch::Launch;
use clwhy_launch::program::Translation;
use clwhy_launch::usage::{Input, SourceAccess, Usage};
use flow::{Flow, Found};
use item::Item;
use std::collections::HashMap;
use trace::Trace;

/// A compiled program, to ask about its kernels.
pub struct Code {
    module: Module,
    source: String,
    flows: HashMap<String, Option<Vec<Flow>>>,
}

/// Runs clang once. `survey` is that of `translation`.
pub fn code(
    front_end: &FrontEnd,
    translation: &Translation,
    survey: &Survey,
) -> Result<Code, Error> {
    let text = survey.text.as_ref().ok_or(Error::Uncertain)?;
    let target = &translation.target;
    let literals = translation.has_float_literals();
    let key = ("code", text, survey.language, target, literals);
    let compile = |language| {
        let mut command = front_end.command_for_bodies(translation, language);
        command.args(["-S", "-emit-llvm", "-o", "-", "-O0"]);
        command.args(dialect::inline_bodies(language));
        command.args(["-gline-tables-only", "-gno-column-info"]);
        match front_end.run(command, &(dialect::prelude(target, language) + text)) {
            Ok(output) if output.succeeded => Ok(Ok(output.text)),
            Ok(output) => Ok(Err(output.diagnostics)),
            // Clang refuses it, and will again.
            Err(Error::Failed(reason)) if reason.contains("error:") => Ok(Err(reason)),
            Err(error) => Err(error),
        }
    };
    let compiled = front_end.cached(key, || {
        match compile(survey.language.unwrap_or_default())? {
            // The driver has built it, so its default is a newer language.
            Err(_) if survey.language.is_none() => compile(dialect::LIKELY_OTHER_DEFAULT),
            compiled => Ok(compiled),
        }
    })?;
    Ok(Code {
        module: Module::new(compiled.map_err(Error::Failed)?, target.address_bits),
        source: String::from_utf8_lossy(&translation.source).replace("\r\n", "\n"),
        flows: HashMap::new(),
    })
}

impl Code {
    /// None if the argument is no pointer or image, or cannot be followed everywhere it goes.
    pub fn usage(&mut self, kernel: &str, index: u32, launch: Option<&Launch>) -> Option<Usage> {
        let (function, index) = (self.module.function(kernel)?, index as usize);
        if !*function.parameters.get(index)? {
            return None;
        }
        let flows = self.flows.entry(kernel.to_owned());
        let flows = flows.or_insert_with(|| flow::of(&self.module, function));
        let flow = flows.as_ref()?[index];
        if flow.escapes {
            return None;
        }
        let touched = flow.read.or(flow.write).is_some();
        let fits =
            |launch: &&Launch| touched && launch.arguments.len() == function.parameters.len();
        let items = launch.filter(fits).map(Item::samples).unwrap_or_default();
        let may_write = flow.write.is_some();
        let trace = |item| trace::of(&self.module, function, index, may_write, item);
        let traces: Vec<_> = items.into_iter().map(|it| (it, trace(it))).collect();

        let access = |found: Option<Found>, traced: Option<Option<u32>>| match (found, traced) {
            (_, Some(line)) => Some(Some(self.access(line, true))),
            (Some(found), None) => (!found.ambiguous).then(|| Some(self.access(found.line, false))),
            (None, None) => Some(None),
        };
        // A kernel that has its first work-item prepare the memory may count on that coming first.
        let prepares = traces.first().is_some_and(|(_, first)| {
            first.may_have_written && first.inputs.is_empty() && first.staged.is_empty()
        });
        let consumers = traces.iter().filter(|_| !prepares);
        let inputs = consumers.flat_map(|(item, trace)| {
            let used = trace.inputs.iter().map(|read| (read, false));
            let all = used.chain(trace.staged.iter().map(|read| (read, true)));
            all.map(|(read, staged)| Input {
                staged,
                access: self.access(read.line, true),
                item: item.global_id(),
                bytes: read.bytes,
            })
        });
        let is_whole = !traces.is_empty() && traces.iter().all(|(_, it)| !it.has_gaps);
        let locate = |access: SourceAccess, runs: fn(&Trace) -> &Runs| SourceAccess {
            avoided: is_whole && !access.sure,
            bytes: bytes::of_launch(traces.iter().map(|it| (it.0.rank(), runs(&it.1))).collect()),
            ..access
        };
        let reads = access(flow.read, traces.iter().find_map(|(_, it)| it.read))?;
        let writes = access(flow.write, traces.iter().find_map(|(_, it)| it.write))?;
        Some(Usage {
            reads: reads.map(|it| locate(it, |trace| &trace.bytes_read)),
            writes: writes.map(|it| locate(it, |trace| &trace.bytes_written)),
            only_atomics: touched && !flow.plain_access,
            dimensions: dimensions::asked_about(&self.module, function),
            inputs: inputs.collect(),
        })
    }

    fn access(&self, line: Option<u32>, sure: bool) -> SourceAccess {
        let text = line.and_then(|line| self.source.split(['\n', '\r']).nth(line as usize - 1));
        SourceAccess {
            line,
            text: super::quote(text),
            sure,
            ..SourceAccess::default()
        }
    }
}
