//! Lets a work-item leave a loop that a fault keeps going, so that its report can be read.

use super::Writer;
use super::retrace::Retrace;
use crate::instrument::source::endless::{may_be_endless, may_search};
use crate::instrument::source::read::{Kind, Node};
use clwhy_launch::instrumented::Action;
use itertools::Itertools;
use std::fmt::Write;

impl<'a> Writer<'a, '_> {
    pub(super) fn let_loop_end(&mut self, repeated: &'a Node) {
        let checks = self.pass.checks;
        let may_go_on = match checks.values || checks.trail {
            true => may_be_endless(repeated),
            false => may_search(repeated),
        };
        if !may_go_on || self.holds_gathering(repeated) {
            return;
        }
        let body = &repeated.children[if repeated.kind == Kind::Do {
            0
        } else {
            repeated.children.len() - 1
        }];
        let mut start = "{ ".to_owned();
        if checks.values {
            let rounds = self.add_counter("miscounted", repeated);
            start += &format!(
                "if (clwhy->has_miscounted && clwhy_is_overdue(clwhy, &{rounds})) clwhy_give_up(clwhy); "
            );
            let rounds = self.add_counter("doubtful", repeated);
            start +=
                &format!("if (clwhy->has_doubts && ++{rounds} > CLWHY_DOUBTFUL_ROUNDS) break; ");
            let leaves = |it: &Node| matches!(it.kind, Kind::Break | Kind::Return | Kind::Goto);
            let exits = body
                .rewritable()
                .filter(|it| it.kind == Kind::If && it.descendants().any(leaves));
            exits
                .chain([repeated])
                .filter_map(Node::condition)
                .for_each(|it| self.watch_exit(it));
        }
        if checks.trail {
            start += &format!(
                "clwhy_count_round(clwhy, &{}); ",
                self.add_counter("all", repeated)
            );
        }
        self.wrap(body, start + "if (CLWHY_IS_LOST) break; ", " }");
    }

    fn add_counter(&mut self, what: &str, node: &Node) -> String {
        let name = format!("clwhy_{what}_rounds{}", node.id);
        _ = writeln!(self.body.declarations, "uint {name} = 0;");
        name
    }

    /// Counts how often in a row the test meets a NaN or an infinity.
    fn watch_exit(&mut self, test: &'a Node) {
        let is_variable = |it: &&Node| it.ty.float().is_some() && self.plain_variable(it).is_some();
        let is_set_here = |variable: &Node| {
            let id = self.plain_variable(variable);
            test.descendants().any(|it| {
                it.kind == Kind::Block || it.modified().is_some_and(|it| it.referent() == id)
            })
        };
        let variables = test
            .rewritable()
            .filter(is_variable)
            .filter(|it| !is_set_here(it));
        let variables: Vec<_> = variables.unique_by(|it| self.plain(it)).collect();
        // The test of an inner loop also leaves the outer one.
        if variables.is_empty() || !self.watched_exits.insert(test.id) {
            return;
        }
        let (rounds, site) = (
            self.add_counter("odd", test),
            self.pass.add_site(self.index, test, Action::Loop, None),
        );
        let (mut tests, mut verdicts) = (Vec::new(), String::new());
        for variable in variables {
            let (name, Some(number)) = (self.plain(variable), variable.ty.float()) else {
                continue;
            };
            let recalled = Retrace::recall(name, number, self.key_of(variable.children[0].bare()));
            let arrives = format!(
                "clwhy_is_stuck |= clwhy_arrive(origins, {site}, CLWHY_SOMEWHERE(CLWHY_IN_PRIVATE));"
            );
            verdicts += &recalled.if_odd(name, number, &arrives);
            tests.push(super::retrace::is_odd(name, number));
        }
        let tests = tests.join(" || ");
        let before = format!(
            "(({{ if (clwhy->skims) clwhy->has_doubts |= {tests}; else if (!clwhy->has_origins || !({tests})) {rounds} = 0; else if (clwhy_is_overdue(clwhy, &{rounds})) {{ \
             bool clwhy_is_stuck = false; {verdicts} if (clwhy_is_stuck) clwhy_give_up(clwhy); {rounds} = 0; }} CLWHY_JOIN (void)0; }}), "
        );
        self.wrap(test, before, ")");
    }
}
