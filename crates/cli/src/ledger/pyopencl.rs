//! What PyOpenCL does of its own accord, and so is not held against its user.

use crate::symbols;
use clwhy_channel::Draft;
use clwhy_model::Stance;
use clwhy_model::rules::kernels::{unwritten_value, work_item_race};
use clwhy_model::rules::programs::kernel_name;
use clwhy_model::rules::queries::{query_size, query_unavailable};
use std::path::Path;

/// None for a draft that is not even worth a note.
pub fn excuse(mut draft: Draft) -> Option<Draft> {
    let stack = &draft.stack;
    if !stack
        .native
        .iter()
        .any(|(module, _)| symbols::is_pyopencl_module(Path::new(module)))
    {
        return Some(draft);
    }
    let own = stack
        .script
        .iter()
        .take_while(|it| symbols::is_pyopencl_script(&it.file));
    let (own, callers) = stack.script.split_at(own.count());
    let is_probing = || {
        let caller = callers.first()?;
        let script = std::fs::read_to_string(&caller.file).ok()?;
        Some(
            script
                .lines()
                .nth(caller.line.checked_sub(1)? as usize)?
                .contains("hasattr("),
        )
    };
    let rule = &draft.rule[..];
    let is_deep = [work_item_race::PAGE.name, unwritten_value::PAGE.name].contains(&rule);
    let reason = match () {
        // A property that the user reads takes one frame.
        _ if rule == query_unavailable::PAGE.name && own.len() > 1 => return None,
        _ if rule == query_size::PAGE.name => "PyOpenCL has chosen that size, not the script",
        _ if rule == kernel_name::PAGE.name && is_probing() == Some(true) => {
            "the script only asks whether there is such a kernel"
        }
        _ if is_deep && own.iter().any(|it| it.file.ends_with("/scan.py")) => {
            "this is in PyOpenCL's own scan, and needs no change of yours unless its input is unwritten"
        }
        _ => return Some(draft),
    };
    draft.stance = Stance::Harmless;
    draft.diagnosis.notes.push(reason.into());
    Some(draft)
}
