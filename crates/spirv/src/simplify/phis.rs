//! Replaces the reads and writes of cells by the values themselves, with phis where ways meet.

use crate::graph::Graph;
use crate::ir::*;
use rustc_hash::FxHashMap;

struct Placer<'a> {
    kernel: &'a mut Kernel,
    graph: Graph,
    /// What a cell holds at the end of a block that sets it, and at the start of a block.
    last: FxHashMap<(CellId, BlockId), Value>,
    first: FxHashMap<(CellId, BlockId), Value>,
    /// The phis that still lack their operands.
    open: Vec<(Value, CellId, BlockId)>,
}

pub fn place(kernel: &mut Kernel) {
    let mut placer = Placer {
        graph: Graph::of(kernel),
        kernel,
        last: FxHashMap::default(),
        first: FxHashMap::default(),
        open: Vec::new(),
    };
    let mut from_outside = Vec::new();
    for &block in &placer.graph.order {
        let kernel = &mut *placer.kernel;
        for value in std::mem::take(&mut kernel.blocks[block].body) {
            match kernel[value].op {
                Op::Set(cell) => _ = placer.last.insert((cell, block), kernel[value].operands[0]),
                Op::Get(cell) => match placer.last.get(&(cell, block)) {
                    Some(&held) => kernel.replace(value, held),
                    None => from_outside.push((value, cell, block)),
                },
                _ => kernel.blocks[block].body.push(value),
            }
        }
    }
    for (value, cell, block) in from_outside {
        let held = placer.at_start(cell, block);
        placer.kernel.replace(value, held);
    }
    while let Some((phi, cell, block)) = placer.open.pop() {
        let ways = placer.graph.predecessors[block].clone().into_iter();
        placer.kernel[phi].operands = ways.map(|it| placer.at_end(cell, it)).collect();
    }
}

impl Placer<'_> {
    fn at_end(&mut self, cell: CellId, block: BlockId) -> Value {
        let set = self.last.get(&(cell, block)).copied();
        set.unwrap_or_else(|| self.at_start(cell, block))
    }

    fn at_start(&mut self, cell: CellId, block: BlockId) -> Value {
        if let Some(known) = self.first.get(&(cell, block)) {
            return *known;
        }
        let Cell { ty, variable } = self.kernel.cells[cell];
        let value = match self.graph.predecessors[block][..] {
            [] => self
                .kernel
                .add(variable.map_or(Op::Constant(0), Op::Unset), ty, &[]),
            [only] => self.at_end(cell, only),
            ref all => {
                let phi = self.kernel.add(Op::Phi(all.into()), ty, &[]);
                self.kernel.blocks[block].body.insert(0, phi);
                self.open.push((phi, cell, block));
                phi
            }
        };
        self.first.insert((cell, block), value);
        value
    }
}
