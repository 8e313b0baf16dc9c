//! Loops and switches, whose parts are reached in more ways than one.

use super::terms::TermId;
use super::{GaveUp, Prover, Value};
use crate::instrument::source::read::{Id, Kind, Node};
use clwhy_launch::instrumented::Operation::{Confirm, Extend};
use std::collections::BTreeMap;
use std::mem::replace;

/// A variable that changes at most once in a round of a loop.
struct Counter<'a> {
    id: Id,
    change: &'a Node,
    /// The loop, and the condition at the start of each round.
    around: &'a Node,
    condition: &'a Node,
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
        let before = self.snapshot();
        self.forget(node);
        if let Some(condition) = condition {
            let mut counts = Vec::new();
            for counter in counters(node, condition, [Some(body), after]) {
                let start = before.variables.get(&counter.id);
                if let Some(Value::Integer(start)) = start.map(|it| before.narrowed(*it)) {
                    counts.push((counter.id, self.count(&counter, start)?));
                }
            }
            (counts.into_iter()).for_each(|(id, values)| _ = self.set(id, values.into()));
            self.assume(condition)?;
        }
        self.visit(body)?;
        self.state = before;
        self.forget(node);
        if let Some(after) = after {
            let end = self.snapshot();
            self.visit(after)?;
            self.state = end;
        }
        Ok(Value::Unknown)
    }

    /// The counter's values at the start of any round. The launch tells if the guess is right.
    fn count(&mut self, counter: &Counter<'a>, start: TermId) -> Result<Option<TermId>, GaveUp> {
        let ty = &counter.change.children[0].ty;
        let (Some(second), Some(all)) = (self.advance(counter, start)?, self.terms.any(ty)) else {
            return Ok(None);
        };
        let operator = match &counter.change.children[..] {
            [_, value] if counter.change.name == "=" => &value.core().name,
            _ => &counter.change.name,
        };
        let by_adding = operator.starts_with(['+', '-']);
        let guess = self.terms.apply(Extend { by_adding }, start, second);
        let guess = self.within(guess, all);
        let next = self.advance(counter, guess)?;
        let confirmed = next.map(|next| self.terms.apply(Confirm, guess, next));
        Ok(confirmed.and_then(|it| self.terms.convert(it, ty)))
    }

    /// The counter after a round that starts with this value.
    fn advance(&mut self, counter: &Counter<'a>, from: TermId) -> Result<Option<TermId>, GaveUp> {
        let (before, was_rehearsing) = (self.snapshot(), replace(&mut self.is_rehearsing, true));
        self.set(counter.id, Value::Integer(from));
        self.assume(counter.condition)?;
        self.forget(counter.around);
        self.set(counter.id, Value::Integer(from));
        self.visit(counter.change)?;
        self.is_rehearsing = was_rehearsing;
        let after = replace(&mut self.state, before);
        Ok(match after.variables.get(&counter.id) {
            Some(&Value::Integer(next)) => Some(next),
            _ => None,
        })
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
    changes.into_iter().filter_map(move |(id, change)| {
        Some(Counter {
            id,
            change: change?,
            around,
            condition,
        })
    })
}
