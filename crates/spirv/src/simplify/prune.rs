//! Drops what cannot be reached or is not used.

use crate::graph::Graph;
use crate::ir::*;
use std::mem::take;

/// Also joins each block to the one before it, where nothing branches between them.
pub fn blocks(kernel: &mut Kernel) {
    let graph = Graph::of(kernel);
    let mut joined_to = vec![None; kernel.blocks.len()];
    for &block in &graph.order {
        if joined_to[block].is_some() {
            continue;
        }
        joined_to[block] = Some(block);
        while let Exit::Jump(next) = kernel.blocks[block].exit
            && graph.predecessors[next].len() == 1
        {
            joined_to[next] = Some(block);
            let Block { body, exit, place } = take(&mut kernel.blocks[next]);
            keep_ways(kernel, &body, &graph.predecessors[next], Some);
            let joined = &mut kernel.blocks[block];
            joined.body.extend(body);
            (joined.exit, joined.place) = (exit, place);
        }
    }
    for (block, own) in joined_to.iter().enumerate() {
        let body = take(&mut kernel.blocks[block].body);
        if *own != Some(block) {
            kernel.blocks[block] = Block::default();
            continue;
        }
        keep_ways(kernel, &body, &graph.predecessors[block], |it| {
            joined_to[it]
        });
        kernel.blocks[block].body = body;
    }
}

/// Leaves each phi the operands from these predecessors, under the names that those now have.
fn keep_ways(
    kernel: &mut Kernel,
    body: &[Value],
    predecessors: &[BlockId],
    renamed: impl Fn(BlockId) -> Option<BlockId>,
) {
    for &value in body {
        let Instruction { op, operands, .. } = &mut kernel[value];
        let Op::Phi(from) = op else { continue };
        let ways = take(from).into_iter().zip(take(operands));
        let ways = ways.filter(|it| predecessors.contains(&it.0));
        (*from, *operands) = ways.filter_map(|it| Some((renamed(it.0)?, it.1))).unzip();
        if let [only] = operands[..] {
            kernel.replace(value, only);
        }
    }
}

pub fn instructions(kernel: &mut Kernel) {
    let mut is_used = vec![false; kernel.instructions.len()];
    let mut pending = Vec::new();
    for block in 0..kernel.blocks.len() {
        if let Exit::Branch(condition, targets) = kernel.blocks[block].exit {
            let condition = kernel.current(condition);
            kernel.blocks[block].exit = Exit::Branch(condition, targets);
            pending.push(condition);
        }
        let body = kernel.blocks[block].body.iter();
        pending.extend(body.filter(|it| kernel[**it].op.has_effects()));
    }
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_used[value.0], true) {
            super::fold::update_operands(kernel, value);
            pending.extend(&kernel[value].operands);
        }
    }
    let Kernel {
        blocks,
        instructions,
        ..
    } = kernel;
    for block in blocks {
        (block.body).retain(|it| is_used[it.0] && !instructions[it.0].op.is_floating());
    }
}
