//! Decides where each value is written: within the expression that uses it, or as a variable.

use crate::graph::{Graph, Loops};
use crate::ir::*;
use crate::refusal::{Refusal, Result, malformed};
use std::collections::BTreeSet;

/// Once the kernel is simplified. More would take clang and a driver too long.
const MOST_INSTRUCTIONS: usize = 100_000;
/// Of operations within operations.
const DEEPEST: u8 = 10;
/// How often a comparison or an address is written out, where a variable would hide it from proofs.
const MOST_REPEATS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Form {
    /// It is declared where it is computed.
    #[default]
    Declared,
    /// It is declared at the top, and assigned where it is computed.
    Hoisted,
    Inline,
    /// Nothing uses its result.
    Dropped,
}

pub struct Schedule {
    /// Each comes after its operands, unless it is a phi.
    pub values: Vec<Value>,
    /// Those that are used and belong to no block.
    pub floating: BTreeSet<Value>,
    /// By value.
    pub forms: Vec<Form>,
}

#[derive(Clone, Default)]
struct Demand {
    /// The block of each use.
    blocks: Vec<BlockId>,
    depth: u8,
    needs_name: bool,
}

impl Schedule {
    pub fn of(kernel: &Kernel, graph: &Graph, loops: &Loops) -> Result<Self> {
        let bodies = graph
            .order
            .iter()
            .map(|&block| (block, &kernel.blocks[block].body));
        let all = bodies.flat_map(|(block, body)| body.iter().map(move |it| (block, *it)));
        let all: Vec<_> = all.collect();
        let values: Vec<_> = all.iter().map(|it| it.1).collect();
        verify(kernel, &values)?;
        let mut demands = vec![Demand::default(); kernel.instructions.len()];
        for &block in &graph.order {
            if let Some(condition) = kernel.blocks[block].exit.condition() {
                demands[condition.0].blocks.push(block);
            }
        }
        for &value in &values {
            if let Op::Phi(ways) = &kernel[value].op {
                let both = ways.iter().zip(&kernel[value].operands);
                both.for_each(|(way, operand)| demands[operand.0].blocks.push(*way));
            }
        }
        let mut forms = vec![Form::default(); kernel.instructions.len()];
        for &(block, value) in all.iter().rev() {
            let (Instruction { op, operands, .. }, demand) =
                (&kernel[value], demands[value.0].clone());
            forms[value.0] = form(op, block, &demand, loops);
            let is_inline = forms[value.0] == Form::Inline;
            for operand in operands.iter().filter(|_| !matches!(op, Op::Phi(_))) {
                let inner = &mut demands[operand.0];
                inner.blocks.extend(if is_inline {
                    &demand.blocks[..]
                } else {
                    std::slice::from_ref(&block)
                });
                inner.depth = inner
                    .depth
                    .max(if is_inline { demand.depth + 1 } else { 0 });
                // `as_float` may be a macro, which would join lines. The checks trust a pointer
                // that is plainly made from another's address.
                inner.needs_name |= matches!(
                    op,
                    Op::Reinterpret | Op::FromInteger | Op::Copy(_) | Op::Atomic(_)
                );
            }
        }
        let used = (0..demands.len()).filter(|it| !demands[*it].blocks.is_empty());
        Ok(Self {
            floating: used
                .map(Value)
                .filter(|it| kernel[*it].op.is_floating())
                .collect(),
            values,
            forms,
        })
    }
}

fn form(op: &Op, block: BlockId, demand: &Demand, loops: &Loops) -> Form {
    let most = match op {
        Op::Phi(_) => return Form::Hoisted,
        _ if demand.blocks.is_empty() => return Form::Dropped,
        _ if op.has_effects() || demand.depth >= DEEPEST => 0,
        Op::Offset(_) | Op::Compare(..) | Op::Binary("&&" | "||") | Op::Unary("!") => MOST_REPEATS,
        _ if demand.needs_name => 0,
        Op::Load(_) | Op::FromInteger | Op::Narrow => 0,
        _ => 1,
    };
    let mut users = demand.blocks.iter();
    if users.len() <= most
        && users
            .clone()
            .all(|it| loops.innermost[*it] == loops.innermost[block])
    {
        return Form::Inline;
    }
    match users.any(|it| loops.left(block, *it).is_some()) {
        true => Form::Hoisted,
        false => Form::Declared,
    }
}

fn verify(kernel: &Kernel, values: &[Value]) -> Result<()> {
    if values.len() > MOST_INSTRUCTIONS {
        return Err(Refusal::TooLarge("the limit of 100000 operations"));
    }
    let mut is_known = vec![false; kernel.instructions.len()];
    for &value in values {
        let Instruction { op, operands, .. } = &kernel[value];
        let is_ready = |it: &Value| is_known[it.0] || kernel[*it].op.is_floating();
        match op {
            Op::Refused(refusal) => return Err(refusal.clone()),
            Op::Phi(_) => {}
            _ if operands.iter().all(is_ready) => {}
            _ => return Err(malformed("a value is used before it is made")),
        }
        is_known[value.0] = true;
    }
    Ok(())
}
