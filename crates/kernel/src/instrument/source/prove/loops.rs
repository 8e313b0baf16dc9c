//! Loops and switches, whose parts are reached in more ways than one.

use super::terms::{TermId, ZERO};
use super::{GaveUp, Prover, State, Value};
use crate::instrument::source::read::{Id, Kind, Node, Shape};
use clwhy_launch::instrumented::Operation;
use clwhy_launch::instrumented::Operation::*;
use std::collections::{BTreeMap, HashSet};
use std::mem::replace;

/// A variable that changes at most once in a round of a loop.
struct Counter<'a> {
    id: Id,
    change: &'a Node,
    /// The loop, and the condition at the start of each round.
    around: &'a Node,
    condition: &'a Node,
    /// Whether it changes in every round.
    is_certain: bool,
}

struct Count {
    /// At the start of any round.
    values: Value,
    /// How many there can be, if the counter tells.
    rounds: Option<TermId>,
}

/// A counter's values, once the condition has let a round begin and at its end.
struct Round {
    from: TermId,
    next: TermId,
    amount: Option<TermId>,
}

fn is_tested(condition: &Node, id: Id) -> bool {
    condition.descendants().any(|it| it.referent() == Some(id))
}

/// Whether it seems to go back and forth, as in `side ^= 1` and `side = 1 - side`.
fn toggles(counter: &Counter) -> bool {
    match (&counter.change.name[..], &counter.change.children[..]) {
        ("=", [_, value]) => match (&value.core().name[..], &value.core().children[..]) {
            ("-", [_, subtracted]) => is_tested(subtracted, counter.id),
            (operator, _) => operator == "^",
        },
        (operator, _) => operator == "^=",
    }
}

impl<'a> Prover<'a> {
    /// `after` ends each round.
    pub(super) fn repeat(
        &mut self,
        node: &'a Node,
        condition: Option<&'a Node>,
        body: &'a Node,
        after: Option<&'a Node>,
    ) -> Result<Value, GaveUp> {
        let (before, first_drift) = (self.snapshot(), self.drifts.len());
        self.forget(node);
        let end = self.snapshot();
        let mut rounds = None;
        if let Some(condition) = condition {
            let mut counts = Vec::new();
            for counter in counters(node, condition, [Some(body), after]) {
                if let Some(start) = before.variables.get(&counter.id) {
                    counts.extend(
                        self.count(&counter, before.narrowed(*start))?
                            .map(|it| (counter.id, it)),
                    );
                }
            }
            for (id, count) in &counts {
                self.set(*id, count.values);
                rounds = match (rounds, count.rounds) {
                    (Some(a), Some(b)) => Some(self.terms.apply(Minimum, a, b)),
                    (a, b) => a.or(b),
                };
            }
            self.assume(condition)?;
            // The condition is tested once more than there are rounds.
            (self.drifts[first_drift..].iter_mut()).for_each(|it| it.amount = None);
            if let Some(rounds) = rounds
                .filter(|_| !self.is_rehearsing && self.advances_others(node, condition, &before))
            {
                self.follow_drifts(&before, first_drift, rounds, [Some(body), after], condition)?;
            }
        }
        self.round(body, after)?;
        self.state = end;
        let each = self.sum_drifts(first_drift);
        let all = self.repeated(each, rounds);
        self.apply_drifts(&before, &all);
        self.drifts.extend(all);
        Ok(Value::Unknown)
    }

    /// A `continue` may lead to `after` from anywhere, so that knows nothing of what the body changes.
    fn round(&mut self, body: &'a Node, after: Option<&'a Node>) -> Result<(), GaveUp> {
        let start = self.snapshot();
        self.visit(body)?;
        self.state = start;
        self.forget(body);
        after.map(|it| self.visit(it)).transpose().map(drop)
    }

    /// Whether the loop changes an integer or a pointer from outside it that it does not test.
    fn advances_others(&self, node: &Node, condition: &Node, before: &State) -> bool {
        let mut changed = node
            .descendants()
            .filter_map(|it| it.modified()?.referent());
        changed.any(|id| {
            !is_tested(condition, id)
                && before
                    .variables
                    .get(&id)
                    .is_some_and(|it| *it != Value::Unknown)
        })
    }

    /// At the start of a round, gives those variables what the earlier rounds may have added.
    fn follow_drifts(
        &mut self,
        before: &State,
        first_drift: usize,
        rounds: TermId,
        parts: [Option<&'a Node>; 2],
        condition: &Node,
    ) -> Result<(), GaveUp> {
        let (start, own, results) = (
            self.snapshot(),
            self.drifts[first_drift..].to_vec(),
            self.results.clone(),
        );
        self.is_rehearsing = true;
        for part in parts.into_iter().flatten() {
            self.visit(part)?;
            self.state = start.clone();
            parts.into_iter().flatten().for_each(|it| self.forget(it));
        }
        (self.is_rehearsing, self.state, self.results) = (false, start, results);
        let mut each = self.sum_drifts(first_drift);
        each.retain(|it| !is_tested(condition, it.variable));
        self.drifts.extend(own);
        let earlier = self.terms.with_number(Add, rounds, -1);
        let earlier = self.terms.apply(Maximum, earlier, ZERO);
        let so_far = self.repeated(each, Some(earlier));
        self.apply_drifts(before, &so_far);
        Ok(())
    }

    /// The launch tells if the guess at its values is right.
    fn count(&mut self, counter: &Counter<'a>, start: Value) -> Result<Option<Count>, GaveUp> {
        let ty = match &*counter.change.children[0].ty {
            ty if ty.is_pointer() => Shape::Integer {
                bytes: 8,
                signed: true,
            },
            ty => ty.shape.clone(),
        };
        let (Shape::Integer { bytes, signed }, Some(first)) = (ty, start.term()) else {
            return Ok(None);
        };
        let Some(second) = self.advance(counter, start)? else {
            return Ok(None);
        };
        let operator = match &counter.change.children[..] {
            [_, value] if counter.change.name == "=" => &value.core().name,
            _ => &counter.change.name,
        };
        let (by_adding, bits) = (operator.starts_with(['+', '-']), 8 * bytes);
        let how = if toggles(counter) {
            Either
        } else {
            Extend { by_adding }
        };
        let guess = self.terms.apply(how, first, second.next);
        let any = self.terms.leaf(Any);
        let all = self.terms.apply(Convert { bits, signed }, any, ZERO);
        let guess = self.within(guess, all);
        let Some(round) = self.advance(counter, start.with_term(guess))? else {
            return Ok(None);
        };
        let confirmed = self.terms.apply(Confirm, guess, round.next);
        let mut values = self.terms.apply(Convert { bits, signed }, confirmed, ZERO);
        let mut rounds = None;
        if counter.is_certain
            && let Some(Round {
                from,
                amount: Some(amount),
                ..
            }) = self.advance(counter, start.with_term(values))?
        {
            let next = self.terms.apply(Add, from, amount);
            let next = self.terms.apply(Unwrapped { bits, signed }, next, ZERO);
            let distance = self.terms.apply(Subtract, next, first);
            let moves = *rounds.insert(self.terms.apply(Moves, distance, amount));
            // This keeps how the start differs between work-items.
            let moved = self.terms.apply(Multiply, moves, amount);
            let sum = self.terms.apply(Add, first, moved);
            let same = self.terms.apply(Operation::Same, confirmed, sum);
            values = self.terms.apply(Convert { bits, signed }, same, ZERO);
        }
        let values = start.with_term(values);
        Ok(Some(Count { values, rounds }))
    }

    /// What becomes of the counter in a round that starts with this value.
    fn advance(&mut self, counter: &Counter<'a>, start: Value) -> Result<Option<Round>, GaveUp> {
        let (before, was_rehearsing) = (self.snapshot(), replace(&mut self.is_rehearsing, true));
        let first_drift = self.drifts.len();
        self.set(counter.id, start);
        self.assume(counter.condition)?;
        self.forget(counter.around);
        self.set(counter.id, start);
        let from = self.state.narrowed(start).term();
        self.visit(counter.change)?;
        self.is_rehearsing = was_rehearsing;
        let amount = self
            .drifts
            .split_off(first_drift)
            .pop()
            .and_then(|it| it.amount);
        let after = replace(&mut self.state, before);
        let next = after.variables.get(&counter.id);
        let next = next.and_then(|it| it.term().filter(|term| start.with_term(*term) == *it));
        Ok(from
            .zip(next)
            .map(|(from, next)| Round { from, next, amount }))
    }

    pub(super) fn switch(&mut self, selector: &'a Node, body: &'a Node) -> Result<Value, GaveUp> {
        if body.kind != Kind::Block {
            return Err(GaveUp);
        }
        self.visit(selector)?;
        let before = self.snapshot();
        for mut statement in &body.children {
            while let (Kind::Case, Some(inner)) = (&statement.kind, statement.children.last()) {
                self.state = before.clone();
                self.forget(body);
                statement = inner;
            }
            self.visit(statement)?;
        }
        self.state = before;
        self.forget(body);
        Ok(Value::Unknown)
    }
}

fn counters<'a>(
    around: &'a Node,
    condition: &'a Node,
    round: [Option<&'a Node>; 2],
) -> impl Iterator<Item = Counter<'a>> {
    let mut changes = BTreeMap::new();
    // Each node, and whether it runs at most once between two tests of the condition.
    let mut pending: Vec<_> = round.into_iter().flatten().map(|it| (it, true)).collect();
    pending.push((condition, false));
    while let Some((node, once)) = pending.pop() {
        if let Some(id) = node.modified().and_then(Node::referent) {
            let is_only = once && !changes.contains_key(&id);
            changes.insert(id, is_only.then_some(node));
        }
        pending.extend((node.children.iter()).map(|child| (child, once && !node.is_loop())));
    }
    let certain = round.into_iter().flatten().flat_map(Node::certain_parts);
    let certain: HashSet<_> = certain.map(|it| it.id).collect();
    changes.into_iter().filter_map(move |(id, change)| {
        Some(Counter {
            id,
            is_certain: certain.contains(&change?.id) && is_tested(condition, id),
            change: change?,
            around,
            condition,
        })
    })
}
