//! The shape of a kernel's control flow: the order of its blocks, their dominators, and its loops.

use crate::ir::{BlockId, Kernel};
use crate::refusal::{Result, unsupported};

/// Of the blocks that can be reached.
pub struct Graph {
    /// Each comes before its successors, except on the way back in a loop.
    pub order: Vec<BlockId>,
    rank: Vec<usize>,
    pub predecessors: Vec<Vec<BlockId>>,
}

pub struct Loops {
    /// By block: the latest block that every way there leads through.
    pub dominator: Vec<BlockId>,
    /// By block: the header of the innermost loop that it is in.
    pub innermost: Vec<Option<BlockId>>,
    /// By header: that of the loop around it.
    outer: Vec<Option<BlockId>>,
}

impl Graph {
    pub fn of(kernel: &Kernel) -> Self {
        let count = kernel.blocks.len();
        let (mut order, mut predecessors) = (Vec::new(), vec![Vec::new(); count]);
        let (mut path, mut is_seen) = (vec![(0, 0)], vec![false; count]);
        is_seen[0] = true;
        while let Some((block, done)) = path.pop() {
            let Some(&next) = kernel.blocks[block].exit.targets().iter().rev().nth(done) else {
                order.push(block);
                continue;
            };
            path.push((block, done + 1));
            if predecessors[next].last() != Some(&block) {
                predecessors[next].push(block);
            }
            if !std::mem::replace(&mut is_seen[next], true) {
                path.push((next, 0));
            }
        }
        order.reverse();
        let mut rank = vec![usize::MAX; count];
        (order.iter().enumerate()).for_each(|(position, block)| rank[*block] = position);
        Self {
            order,
            rank,
            predecessors,
        }
    }

    pub fn goes_back(&self, from: BlockId, to: BlockId) -> bool {
        self.rank[to] <= self.rank[from]
    }

    /// The predecessors from which a block is entered, and not repeated.
    pub fn entries(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let all = self.predecessors[block].iter().copied();
        all.filter(move |it| !self.goes_back(*it, block))
    }

    pub fn loops(&self) -> Result<Loops> {
        let count = self.rank.len();
        let mut loops = Loops {
            dominator: vec![0; count],
            innermost: vec![None; count],
            outer: vec![None; count],
        };
        for &block in &self.order {
            let common = |mut a: BlockId, mut b: BlockId| {
                while a != b {
                    match self.rank[a] > self.rank[b] {
                        true => a = loops.dominator[a],
                        false => b = loops.dominator[b],
                    }
                }
                a
            };
            loops.dominator[block] = self.entries(block).reduce(common).unwrap_or(0);
        }
        // Inner loops come later in the order, and claim their blocks first.
        for &header in self.order.iter().rev() {
            let mut pending = self.predecessors[header].clone();
            pending.retain(|it| self.goes_back(*it, header));
            while let Some(block) = pending.pop() {
                if self.rank[block] < self.rank[header] {
                    return Err(unsupported("a loop with several ways in"));
                }
                loops.innermost[header] = Some(header);
                match loops.around(block).last() {
                    Some(known) if known == header => {}
                    Some(inner) => {
                        loops.outer[inner] = Some(header);
                        pending.extend(self.entries(inner));
                    }
                    None => {
                        loops.innermost[block] = Some(header);
                        pending.extend(&self.predecessors[block]);
                    }
                }
            }
        }
        Ok(loops)
    }
}

impl Loops {
    /// The headers of the loops that a block is in, from the inside out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |it| self.outer[*it])
    }

    /// The outermost loop that is left on the way from one block to another.
    pub fn left(&self, from: BlockId, to: BlockId) -> Option<BlockId> {
        let is_left = |header: &BlockId| self.around(to).all(|it| it != *header);
        self.around(from).take_while(is_left).last()
    }
}
