//! Keeps the checks of values from judging what a compiler has computed on speculation.
//!
//! An optimizer turns `x < INT_MAX ? x + 1 : x` into an addition that always runs, and hoists
//! operations out of loops that may not run at all. Such an overflow is no fault. So an operation is
//! only judged if its own block is sure to use its result.

use crate::ir::*;
use clwhy_launch::number::NumberKind;

pub fn excuse(kernel: &mut Kernel) {
    // By value: the block that is sure to use it.
    let mut used_in = vec![None; kernel.instructions.len()];
    for block in 0..kernel.blocks.len() {
        if let Some(condition) = kernel.blocks[block].exit.condition() {
            used_in[condition.0] = Some(block);
        }
        for value in kernel.blocks[block].body.clone().into_iter().rev() {
            let Instruction { op, operands, .. } = &kernel[value];
            let is_used = used_in[value.0] == Some(block);
            let needed = match op {
                _ if !is_used && !op.has_effects() && !matches!(op, Op::Load(_)) => &[],
                Op::Binary("&&" | "||") => &[],
                Op::Select => &operands[..1],
                _ => &operands[..],
            };
            needed.iter().for_each(|it| used_in[it.0] = Some(block));
            if !is_used {
                make_harmless(&mut kernel[value]);
            }
        }
    }
}

fn make_harmless(it: &mut Instruction) {
    match (&it.op, it.ty.integer().and_then(|it| it.name())) {
        (Op::Binary("+" | "-" | "*"), _) => it.ty = it.ty.signed_as(NumberKind::Unsigned),
        (&Op::Convert(from), Some(name)) if from.is_float() => {
            it.op = Op::Call(Call {
                name: format!("convert_{name}_sat"),
                takes: vec![Takes::Value(from.into())],
                is_pure: true,
            })
        }
        _ => {}
    }
}
