//! Rewrites a lambda where it stands.
//!
//! It captures the state, and the spans of the pointers that it captures. Those of its arguments
//! have defaults, so code that is not rewritten can call it too.

use super::Writer;
use super::spans::{ANYWHERE, holder, is_holder};
use super::unit::further_parameters;
use crate::instrument::source::read::{Id, Node};
use crate::syntax::lexer::words;
use itertools::Itertools;

impl<'a> Writer<'a, '_> {
    pub(super) fn lambda(&mut self, lambda: &'a Node, function: Id) -> Option<String> {
        let index = self.program.definition(function)?;
        let (function, body) = (
            &self.program.functions[index],
            self.pass.lambdas.get(&index)?,
        );
        self.body.callees.insert(index);
        // It has no marks for the variables that it captures.
        self.pass.lessons.has_unseen_writes |= self.pass.checks.deep && !lambda.children.is_empty();

        let is_outside = |id: &Id| {
            (self.program.variable(*id)).is_some_and(|it| !lambda.range.contains(&it.range.start))
        };
        let held = words(body)
            .filter(|it| is_holder(it))
            .filter_map(|it| it.trim_start_matches("clwhy_span").parse().ok());
        let (mut captures, mut copies) = ("clwhy = clwhy".to_owned(), String::new());
        for id in held.unique().filter(is_outside) {
            captures += &format!(", clwhy_captured{id} = {}", holder(id));
            copies += &format!("clwhy_span {} = clwhy_captured{id};\n", holder(id));
        }
        let more = further_parameters(function, [&format!(" = {ANYWHERE}"), " = 0"]);

        let bracket = self.source.past_group(lambda.range.start) - 1;
        let parenthesis = self.source.parenthesized(bracket).end;
        let edits = vec![
            self.append(bracket, &[captures]),
            self.append(parenthesis, &more),
            (function.body.range.clone(), format!("{{ {copies}{body}")),
        ];
        Some(self.edited(lambda, edits))
    }
}
