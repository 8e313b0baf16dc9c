//! Builds the formulas. Two expressions that get the same term have the same value in a work-item.

use crate::instrument::source::read::{Shape, Type};
use clwhy_launch::instrumented::{Claim, Operation, Proof, Term};
use std::collections::HashMap;

pub type TermId = u32;
pub const ZERO: TermId = 0;

#[derive(Default)]
pub struct Terms {
    list: Vec<Term>,
    known: HashMap<Term, TermId>,
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self::default();
        terms.number(0);
        terms
    }

    pub fn apply(&mut self, operation: Operation, a: TermId, b: TermId) -> TermId {
        use Operation::{Any, Confirm, Either, Extend, Moves};
        let term = Term {
            operation,
            operands: [a, b],
        };
        let next = self.list.len() as TermId;
        let id = match operation {
            // Each of these stands for a choice of its own.
            Any | Either | Extend { .. } | Confirm | Moves => next,
            _ => *self.known.entry(term).or_insert(next),
        };
        self.list.extend((id == next).then_some(term));
        id
    }

    pub fn leaf(&mut self, operation: Operation) -> TermId {
        self.apply(operation, ZERO, ZERO)
    }

    pub fn number(&mut self, number: i64) -> TermId {
        self.leaf(Operation::Number(number))
    }

    pub fn with_number(&mut self, operation: Operation, term: TermId, number: i64) -> TermId {
        let number = self.number(number);
        self.apply(operation, term, number)
    }

    /// None unless the type is an integer's.
    pub fn convert(&mut self, term: TermId, ty: &Type) -> Option<TermId> {
        let Shape::Integer { bytes, signed } = ty.shape else {
            return None;
        };
        if let Some(0..128) = self.constant(term) {
            return Some(term);
        }
        let bits = 8 * bytes;
        Some(self.apply(Operation::Convert { bits, signed }, term, ZERO))
    }

    pub fn any(&mut self, ty: &Type) -> Option<TermId> {
        let any = matches!(ty.shape, Shape::Integer { .. }).then(|| self.leaf(Operation::Any));
        self.convert(any?, ty)
    }

    pub fn get(&self, term: TermId) -> Term {
        self.list[term as usize]
    }

    pub fn constant(&self, term: TermId) -> Option<i64> {
        match self.list[term as usize].operation {
            Operation::Number(number) => Some(number),
            _ => None,
        }
    }

    /// What a conversion was applied to.
    pub fn unconverted(&self, term: TermId) -> Option<TermId> {
        let term = self.list[term as usize];
        matches!(term.operation, Operation::Convert { .. }).then_some(term.operands[0])
    }

    /// With only the terms that the claims need.
    pub fn into_proof(self, mut claims: Vec<Claim>, has_all_accesses: bool) -> Proof {
        let mut is_needed = vec![false; self.list.len()];
        (claims.iter()).for_each(|claim| is_needed[claim.offset as usize] = true);
        for (index, term) in self.list.iter().enumerate().rev() {
            if is_needed[index] {
                (term.operands.iter()).for_each(|&it| is_needed[it as usize] = true);
            }
        }
        let (mut terms, mut renumbered) = (Vec::new(), Vec::new());
        for (mut term, is_needed) in self.list.into_iter().zip(is_needed) {
            renumbered.push(terms.len() as TermId);
            term.operands = term.operands.map(|it| renumbered[it as usize]);
            terms.extend(is_needed.then_some(term));
        }
        (claims.iter_mut()).for_each(|claim| claim.offset = renumbered[claim.offset as usize]);
        let numbers = terms.iter().filter_map(|it| match it.operation {
            Operation::Argument(index) => Some(index),
            _ => None,
        });
        Proof {
            numbers: numbers.collect(),
            has_all_accesses,
            terms,
            claims,
        }
    }
}
