//! What a kernel does with each of its variables.

use crate::ir::*;
use std::ops::Range;

#[derive(Clone, Default)]
pub struct Uses {
    /// The loads and stores at fixed places within it, each with its offset.
    pub accesses: Vec<(Value, u64)>,
    /// The same for copies from it or to it.
    pub copies: Vec<(Value, Range<u64>)>,
    /// Whether it is read or written in any other way.
    pub has_others: bool,
    pub may_change: bool,
}

/// The type that a load or a store moves.
pub fn moved(kernel: &Kernel, access: Value) -> Type {
    kernel[*kernel[access].operands.get(1).unwrap_or(&access)].ty
}

/// By variable.
pub fn of_variables(kernel: &Kernel) -> Vec<Uses> {
    let mut all = vec![Uses::default(); kernel.variables.len()];
    for &value in kernel.blocks.iter().flat_map(|it| &it.body) {
        let Instruction { op, operands, .. } = &kernel[value];
        for (position, &operand) in operands.iter().enumerate() {
            let Some((variable, offset)) = kernel.target(operand) else {
                continue;
            };
            let (uses, size) = (&mut all[variable], kernel.variables[variable].size);
            let within =
                |bytes| Some(offset?..offset?.checked_add(bytes)?).filter(|it| it.end <= size);
            match (op, position) {
                (Op::Offset(_), 0) if kernel.target(value).is_some() => continue,
                (Op::Load(access) | Op::Store(access), 0)
                    if !access.is_volatile
                        && let Some(range) = within(moved(kernel, value).size()) =>
                {
                    uses.accesses.push((value, range.start))
                }
                (Op::Copy(_), _) if let Some(range) = kernel.bits(operands[2]).and_then(within) => {
                    uses.copies.push((value, range))
                }
                _ => uses.has_others = true,
            }
            uses.may_change |= !matches!((op, position), (Op::Load(_), _) | (Op::Copy(_), 1));
        }
    }
    all
}
