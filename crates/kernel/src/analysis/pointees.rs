//! What a kernel's pointers point to, behind any typedefs.

use crate::analysis::ir::debug::Debug;
use crate::analysis::measure::{command_for_declarations, declare, measure};
use crate::clang::preprocess::preprocess;
use crate::syntax::declarations::FileScope;
use crate::syntax::options::Options;
use crate::syntax::parameter;
use crate::{Error, FrontEnd};
use clwhy_launch::program::Translation;
use clwhy_launch::saving::Pointee;

/// One for each parameter, and None for what is no pointer. Empty if the program has no such kernel.
pub fn pointees(
    front_end: &FrontEnd,
    translation: &Translation,
    kernel: &str,
) -> Result<Vec<Option<Pointee>>, Error> {
    let options = Options::own(translation)?;
    let preprocessed = preprocess(front_end, translation, &options, &[])?;
    let unit = FileScope::parse(&preprocessed.text);
    let kernel = unit.kernels.iter().find(|it| it.name.text == kernel);
    let parameters = kernel.map_or_else(Vec::new, |it| parameter::split(it));
    let parameters: Vec<_> = parameters.iter().collect();
    let target = &translation.target;
    let measured = measure(front_end, target, options.language(), &unit, &parameters)?;

    let pointers =
        || (measured.iter().zip(&parameters).enumerate()).filter(|it| it.1.0.pointee.is_some());
    let (mut lines, _) = declare(&unit, pointers().flat_map(|it| &it.1.0.needs).collect());
    let name_of = |index: usize| format!("clwhy_pointer_{index}");
    lines.extend(pointers().map(|(index, (_, it))| {
        let [enter, leave] = it.scope();
        let parameter = it.renamed(&name_of(index));
        format!("{enter}void clwhy_take_{index}({parameter}) {{}}{leave}")
    }));
    let mut command = command_for_declarations(front_end, target, options.language());
    command.args(["-S", "-emit-llvm", "-o", "-", "-O0", "-g"]);
    let ir = front_end.attempt(command, &lines.join("\n"))?.text;
    let mut debug = Debug::default();
    ir.lines().for_each(|it| debug.define(it));
    let pointees = measured.into_iter().enumerate().map(|(index, it)| {
        Some(Pointee {
            name: it.pointee?,
            structure: debug.structure_behind(&name_of(index)),
        })
    });
    Ok(pointees.collect())
}
