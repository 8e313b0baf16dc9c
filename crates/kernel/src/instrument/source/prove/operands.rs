//! States what must hold of an operation's operands for its check to pass.

use super::terms::{TermId, ZERO};
use super::{Prover, Value};
use crate::instrument::source::arithmetic::{Demand, demand, narrow_limits};
use crate::instrument::source::read::Node;
use clwhy_launch::instrumented::Operation::{Add, Multiply, Subtract};
use clwhy_launch::number::NumberKind;

/// A claim cannot span all of a `long`.
const WIDEST: i128 = 1 << 61;

impl<'a> Prover<'a> {
    /// `operands` are the values of the node's, in order, with 1 for the one that `++` implies.
    pub(super) fn claim_operands(&mut self, node: &'a Node, operands: &[Value]) {
        let Some(demand) = demand(self.program, node).filter(|_| self.sites.contains_key(&node.id))
        else {
            return;
        };
        let integer = |it: &Value| match *it {
            Value::Integer(term) => Some(term),
            _ => None,
        };
        let terms: Vec<_> = operands.iter().map(integer).collect();
        match (demand, &terms[..]) {
            (Demand::NoOverflow(operator, _), &[.., right]) => {
                let left = if terms.len() == 1 {
                    Some(ZERO)
                } else {
                    terms[0]
                };
                let operation = [('+', Add), ('-', Subtract)]
                    .into_iter()
                    .find(|it| it.0 == operator);
                let exact = left.zip(right).map(|(a, b)| {
                    self.terms
                        .apply(operation.map_or(Multiply, |it| it.1), a, b)
                });
                self.claim_between(node, exact, node.ty.number().map_or((0, 0), narrow_limits));
            }
            (Demand::Divisible(_), &[_, divisor]) => self.claim_between(node, divisor, (1, WIDEST)),
            (Demand::Fits(_, to, _), &[operand]) => {
                self.claim_between(node, operand, narrow_limits(to))
            }
            (Demand::Narrow(_, number), &[a, b, ..]) => {
                let low = if number.scalar.kind == NumberKind::Signed {
                    -1 << 23
                } else {
                    0
                };
                [a, b]
                    .into_iter()
                    .for_each(|it| self.claim_between(node, it, (low, low + (1 << 24) - 1)));
            }
            (Demand::Ordered(..), &[_, low, high]) => {
                let room = high
                    .zip(low)
                    .map(|(high, low)| self.terms.apply(Subtract, high, low));
                self.claim_between(node, room, (0, WIDEST));
            }
            _ => self.claim_between(node, None, (0, 0)),
        }
    }

    fn claim_between(&mut self, node: &Node, term: Option<TermId>, (low, high): (i128, i128)) {
        let (low, high) = (low.max(-WIDEST), high.min(WIDEST));
        let index = term.map(|it| self.terms.with_number(Subtract, it, low as i64));
        self.claim_index(node, index.into(), (high - low + 1) as u64);
    }
}
