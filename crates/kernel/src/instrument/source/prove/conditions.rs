//! Splits what is known at a condition, and joins it where the two ways meet.

use super::terms::{TermId, ZERO};
use super::{GaveUp, Prover, State, Value};
use crate::instrument::source::read::{Cast, Kind, Node};
use clwhy_launch::instrumented::Operation::*;
use clwhy_launch::instrumented::{Bounds, Term};
use std::collections::HashMap;
use std::mem::replace;

/// So many terms of one address are looked into.
const MOST_REFINED: usize = 48;

/// Each comparison with its opposite, and with its mirror image.
const COMPARISONS: [[&str; 3]; 6] = [
    ["<", ">=", ">"],
    ["<=", ">", ">="],
    [">", "<=", "<"],
    [">=", "<", "<="],
    ["==", "!=", "=="],
    ["!=", "==", "!="],
];

fn comparison(operator: &str) -> Option<[&'static str; 3]> {
    COMPARISONS.into_iter().find(|it| it[0] == operator)
}

impl<'a> Prover<'a> {
    pub(super) fn choose(
        &mut self,
        condition: &'a Node,
        first: Option<&'a Node>,
        second: Option<&'a Node>,
    ) -> Result<Value, GaveUp> {
        let otherwise = self.assume(condition)?;
        let a = first.map_or(Ok(Value::Unknown), |it| self.visit(it))?;
        let taken = replace(&mut self.state, otherwise);
        let b = second.map_or(Ok(Value::Unknown), |it| self.visit(it))?;
        self.join(taken);
        Ok(self.either(a, b))
    }

    /// Goes on where the condition holds, and gives the state in which it does not.
    pub(super) fn assume(&mut self, condition: &'a Node) -> Result<State, GaveUp> {
        let node = condition.bare();
        let is_binary = |operator| node.kind == Kind::Binary && node.name == operator;
        let compares = comparison(&node.name).filter(|it| is_binary(it[0]));
        match (&node.children[..], compares) {
            ([operand], _) if node.is_unary("!") => {
                let fails = self.assume(operand)?;
                Ok(replace(&mut self.state, fails))
            }
            ([left, right], _) if is_binary("&&") => {
                let (early, late) = (self.assume(left)?, self.assume(right)?);
                let holds = replace(&mut self.state, late);
                self.join(early);
                Ok(replace(&mut self.state, holds))
            }
            ([left, right], _) if is_binary("||") => {
                let undecided = self.assume(left)?;
                let early = replace(&mut self.state, undecided);
                let fails = self.assume(right)?;
                self.join(early);
                Ok(fails)
            }
            ([left, right], Some([operator, opposite, _])) => {
                let values = (self.visit(left)?, self.visit(right)?);
                let (a, b) = match values {
                    (Value::Integer(a), Value::Integer(b)) => (a, b),
                    (Value::Pointer(object @ Bounds::Argument(_), a), Value::Pointer(other, b))
                        if object == other =>
                    {
                        (a, b)
                    }
                    _ => return Ok(self.snapshot()),
                };
                Ok(self.split([operator, opposite], |prover, operator| {
                    prover.narrow(left, a, operator, b);
                    prover.narrow(right, b, comparison(operator).map_or("", |it| it[2]), a);
                }))
            }
            _ => Ok(match self.visit(node)? {
                Value::Integer(term) => self.split(["!=", "=="], |prover, operator| {
                    prover.narrow(node, term, operator, ZERO);
                }),
                _ => self.snapshot(),
            }),
        }
    }

    fn split(&mut self, [holds, fails]: [&str; 2], narrow: impl Fn(&mut Self, &str)) -> State {
        let before = self.snapshot();
        narrow(self, fails);
        let otherwise = replace(&mut self.state, before);
        narrow(self, holds);
        otherwise
    }

    /// `term` is the node's value.
    fn narrow(&mut self, node: &'a Node, term: TermId, operator: &str, other: TermId) {
        if self.terms.constant(term).is_some() {
            return;
        }
        let (operation, bound) = match operator {
            "<" => (AtMost, self.terms.with_number(Add, other, -1)),
            ">" => (AtLeast, self.terms.with_number(Add, other, 1)),
            "<=" => (AtMost, other),
            ">=" => (AtLeast, other),
            "!=" => (Unequal, other),
            _ => {
                let equal = self.within(term, other);
                return self.learn(node, term, equal);
            }
        };
        let narrower = self.terms.apply(operation, term, bound);
        self.learn(node, term, narrower);
    }

    fn learn(&mut self, node: &'a Node, term: TermId, narrower: TermId) {
        self.state.facts.insert(term, narrower);
        // A conversion that loses no bits can be undone.
        let cast = node.bare();
        if let (Kind::Cast(Cast::Resize), [operand]) = (&cast.kind, &cast.children[..])
            && operand.ty.bytes() <= cast.ty.bytes()
            && let Some(original) = self.terms.unconverted(term)
            && let Some(undone) = self.terms.convert(narrower, &operand.ty)
        {
            let narrower = self.within(original, undone);
            self.learn(operand, original, narrower);
        }
    }

    /// The same value, with what conditions have since shown of its operands: an index is often
    /// worked out before the test of its coordinates.
    pub(super) fn refined(&mut self, term: TermId) -> TermId {
        self.refine(term, &mut HashMap::new())
    }

    fn refine(&mut self, term: TermId, known: &mut HashMap<TermId, TermId>) -> TermId {
        if let Some(refined) = known.get(&term) {
            return *refined;
        }
        let refined = match (self.rebuilt(term, known), self.state.narrowest(term)) {
            (rebuilt, narrowed) if rebuilt == term => narrowed,
            (rebuilt, narrowed) if narrowed == term => rebuilt,
            (rebuilt, narrowed) => self.within(rebuilt, narrowed),
        };
        *known.entry(term).or_insert(refined)
    }

    fn rebuilt(&mut self, term: TermId, known: &mut HashMap<TermId, TermId>) -> TermId {
        let Term {
            operation,
            operands: [a, b],
        } = self.terms.get(term);
        self.steps += 1;
        let [a, b] = match operation {
            _ if known.len() > MOST_REFINED || self.state.facts.is_empty() => return term,
            Add | Subtract | Multiply | ShiftLeft | Convert { .. } => {
                known.insert(term, term);
                let operands = [a, b].map(|it| self.refine(it, known));
                known.remove(&term);
                operands
            }
            // The facts about the first operand lead here.
            AtMost | AtLeast | Unequal => [self.rebuilt(a, known), b],
            _ => return term,
        };
        self.terms.apply(operation, a, b)
    }

    pub(super) fn within(&mut self, term: TermId, bounds: TermId) -> TermId {
        let capped = self.terms.apply(AtMost, term, bounds);
        self.terms.apply(AtLeast, capped, bounds)
    }

    fn join(&mut self, other: State) {
        if other.has_left {
            return;
        }
        let own = replace(&mut self.state, other);
        if own.has_left {
            return;
        }
        let variables = std::mem::take(&mut self.state.variables);
        for (id, value) in variables {
            let joined = match own.variables.get(&id) {
                Some(&same) if same == value => value,
                Some(&different) => {
                    self.either(own.narrowed(different), self.state.narrowed(value))
                }
                None => continue,
            };
            self.set(id, joined);
        }
        (self.state.facts).retain(|term, narrower| own.facts.get(term) == Some(narrower));
    }
}
