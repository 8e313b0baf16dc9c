//! Follows the variables that a loop only adds to, such as a pointer that advances with each round.

use super::terms::{TermId, ZERO};
use super::{Prover, State, Value};
use crate::instrument::source::read::Id;
use clwhy_launch::instrumented::Operation::{Add, Either, Multiply};
use std::collections::BTreeMap;

/// A change of a variable.
#[derive(Clone, Copy)]
pub struct Drift {
    pub variable: Id,
    /// What is added, in bytes for a pointer. None for any other change.
    pub amount: Option<TermId>,
}

impl Prover<'_> {
    /// Takes the changes from this index on, and gives what they may add up to for each variable.
    pub(super) fn sum_drifts(&mut self, first: usize) -> Vec<Drift> {
        let mut sums = BTreeMap::new();
        for Drift { variable, amount } in self.drifts.split_off(first) {
            let sum = sums.entry(variable).or_insert(Some(ZERO));
            *sum = sum.zip(amount).map(|(sum, amount)| {
                let if_reached = self.terms.apply(Either, ZERO, amount);
                self.terms.apply(Add, sum, if_reached)
            });
        }
        let sums = sums.into_iter();
        sums.map(|(variable, amount)| Drift { variable, amount })
            .collect()
    }

    /// What the changes of one round come to in so many.
    pub(super) fn repeated(
        &mut self,
        mut drifts: Vec<Drift>,
        rounds: Option<TermId>,
    ) -> Vec<Drift> {
        for Drift { amount, .. } in &mut drifts {
            *amount = rounds
                .zip(*amount)
                .map(|(rounds, each)| self.terms.apply(Multiply, rounds, each));
        }
        drifts
    }

    /// Sets each variable to what it was `before`, with its change.
    pub(super) fn apply_drifts(&mut self, before: &State, drifts: &[Drift]) {
        for &Drift { variable, amount } in drifts {
            let start = before
                .variables
                .get(&variable)
                .map(|it| before.narrowed(*it));
            let (Some(start), Some(amount), Some(declared)) =
                (start, amount, self.program.variable(variable))
            else {
                continue;
            };
            let sum = start.term().map(|it| self.terms.apply(Add, it, amount));
            let value = match (start, sum) {
                (Value::Pointer(..), Some(sum)) => start.with_term(sum),
                _ => sum
                    .and_then(|it| self.terms.convert(it, &declared.ty))
                    .into(),
            };
            self.set(variable, value);
        }
    }
}
