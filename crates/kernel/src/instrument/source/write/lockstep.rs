//! Keeps a work-group together in a function whose barriers part of it might miss.
//!
//! Every work-item goes through every statement that holds a barrier. One that the original would
//! have sent elsewhere is idle: it skips all else, and `clwhy_idle` says what it waits for. A loop
//! goes on for as long as any work-item is busy in it, and a barrier is a vote on who has come.

use super::Writer;
use super::splice::{Edit, type_of, zero};
use super::statements::RESULT_TYPE;
use crate::instrument::source::divergence::{Gathering, is_choice};
use crate::instrument::source::path::Path;
use crate::instrument::source::program::Callee;
use crate::instrument::source::read::{Id, Kind, Node, Shape};
use crate::syntax::builtins::BuiltIn;
use crate::syntax::lexer::Lexer;
use clwhy_launch::instrumented::{Action, Space, WhyUnchecked};
use std::fmt::Write;
use std::mem::replace;

/// What a work-item waits for that has left the function.
const RETURNED: u64 = 1;

/// Where `break`, `continue`, `goto` and `return` lead.
#[derive(Default)]
pub struct Jumps<'a> {
    /// The statement being written that idle work-items skip.
    guarded: Option<&'a Node>,
    /// The innermost loop around it, and the innermost loop or switch.
    lockstep_loop: Id,
    lockstep_breakable: Id,
    /// How many loops and switches lie between.
    loops: u32,
    switches: u32,
}

/// What a work-item waits for: the end of a statement, or its next part.
fn end_of(id: Id) -> u64 {
    2 * u64::from(id)
}

fn next_part_of(id: Id) -> u64 {
    end_of(id) + 1
}

fn wake(awaited: u64) -> String {
    format!("if (clwhy_idle == {awaited}) clwhy_idle = 0; CLWHY_JOIN\n")
}

impl<'a> Writer<'a, '_> {
    pub(super) fn needs_lockstep(&mut self) -> bool {
        let (divergence, body) = (self.pass.divergence, self.function.body);
        let gatherings = body.descendants().filter(|it| divergence.gathers(it));
        let diverges =
            (body.descendants()).any(|it| divergence.divergent_calls.contains_key(&it.id));
        let is_tangled = |node: &'a Node| match node.kind {
            Kind::Goto => !self.is_simple_goto(node),
            Kind::Switch => !has_plain_cases(node) && self.holds_gathering(node),
            Kind::Sealed | Kind::Other => self.holds_gathering(node),
            // An idle work-item runs each declaration, and only values can be held back from it.
            Kind::Declarations if node.descendants().any(Node::hides_accesses) => true,
            _ => is_choice(node) && self.holds_gathering(node),
        };
        let has_odd_result = (self.function.result)
            .is_some_and(|it| self.program.is_cpp() && it.lane_bytes().is_none());
        if diverges && (has_odd_result || body.descendants().any(is_tangled)) {
            *self
                .body
                .gaps
                .entry(WhyUnchecked::TangledBarrier)
                .or_default() += gatherings.count() as u32;
            return false;
        }
        diverges
    }

    /// Whether it stays in a block around it, and goes back only where there is no barrier.
    fn is_simple_goto(&self, goto: &Node) -> bool {
        self.destination(goto).is_some_and(|(block, label)| {
            let is_forward = goto.range.start < label.range.start;
            block.range.contains(&goto.range.start) && (is_forward || !self.holds_gathering(block))
        })
    }

    /// A goto's label, after the block that it is a statement of.
    fn destination(&self, goto: &Node) -> Option<(&'a Node, &'a Node)> {
        let name = Lexer::new(self.plain(goto)).nth(1)?.text;
        let is_it = |it: &&Node| it.kind == Kind::Label && it.name == name;
        let mut blocks = (self.function.body.descendants()).filter(|it| it.kind == Kind::Block);
        blocks.find_map(|block| Some((block, block.children.iter().find(is_it)?)))
    }

    pub(super) fn lockstep_body(&mut self) -> Vec<Edit> {
        let block = self.function.body;
        let mut edits = self.block(block, Self::lockstep);
        if let Some(result) = self.function.result {
            let zero = zero(result, RESULT_TYPE);
            self.body.declarations += &format!("{RESULT_TYPE} clwhy_result = {zero};\n");
            let end = block.range.end - 1;
            edits.push((end..end, "return clwhy_result;\n".to_owned()));
        }
        edits
    }

    pub(super) fn holds_gathering(&self, node: &'a Node) -> bool {
        node.descendants()
            .any(|it| self.pass.divergence.gathers(it))
    }

    fn lockstep(&mut self, node: &'a Node) -> String {
        let children = &node.children[..];
        match (&node.kind, children) {
            (Kind::Absent, _) => String::new(),
            (Kind::Declarations, _) => {
                let variables = children
                    .iter()
                    .filter(|it| it.is_variable() || matches!(it.kind, Kind::Unseen(_)));
                let values = variables.flat_map(|it| &it.children);
                values.for_each(|it| self.guard_value(it));
                self.agreement(node) + &self.text(node)
            }
            (Kind::Case | Kind::Label, [.., inner]) => {
                wake(next_part_of(node.id)) + &self.lockstep(inner)
            }
            _ if !self.holds_gathering(node) => self.guarded(node),
            (Kind::Block, _) => {
                let edits = self.block(node, Self::lockstep);
                self.edited(node, edits)
            }
            (Kind::Attributed, [.., inner]) => self.lockstep(inner),
            (Kind::If, _) => self.branches(node),
            (Kind::Switch, [selector, body]) => self.cases(node, selector, body),
            (Kind::For, [start, condition, step, body]) => {
                let start = self.lockstep(start);
                let repeated = self.repeat(node, condition, body, Some(step));
                format!("{{ {start}{repeated} }}")
            }
            (Kind::While, [condition, body]) | (Kind::Do, [body, condition]) => {
                self.repeat(node, condition, body, None)
            }
            (Kind::Statement, [call]) if self.is_barrier(call.bare()) => self.barrier(call.bare()),
            _ => format!("{{ {}{} }}", self.agreement(node), self.guarded(node)),
        }
    }

    fn is_barrier(&self, node: &'a Node) -> bool {
        let callee = (node.kind == Kind::Call).then(|| self.program.callee(node));
        matches!(callee, Some(Callee::BuiltIn(_, BuiltIn::Barrier)))
    }

    /// The label is where a jump out of the statement lands.
    fn guarded(&mut self, node: &'a Node) -> String {
        self.jumps.guarded = Some(node);
        let (text, id) = (self.text(node), node.id);
        self.jumps.guarded = None;
        format!("if (!clwhy_idle) {{ {text}; clwhy_past{id}:; }} CLWHY_JOIN\n")
    }

    fn guard_value(&mut self, value: &'a Node) {
        let is_watched = |it: &Node| it.loaded().and_then(|it| it.ty.space) == Some(Space::Local);
        let is_value = Path::of(value).is_none()
            && !matches!(
                value.as_written().kind,
                Kind::List | Kind::Unseen(_) | Kind::Bound { .. } | Kind::Lambda(_)
            );
        if !is_value {
            value.children.iter().for_each(|it| self.guard_value(it));
        } else if !value.is_harmless() || value.descendants().any(is_watched) {
            let value = value.as_written();
            let ty = type_of(self.plain(value));
            let kept = format!("clwhy_kept{}", value.id);
            let zero = zero(&value.ty, &ty);
            let before = match value.ty.shape {
                // An event cannot be an operand of `?:`.
                Shape::Opaque => format!("({{ {ty} {kept}; if (!clwhy_idle) {kept} = ("),
                _ => format!("({{ {ty} {kept} = clwhy_idle ? {zero} : ("),
            };
            self.wrap(value, before, format!("); CLWHY_JOIN {kept}; }})"));
        }
    }

    /// Makes a busy work-item wait if the condition fails.
    fn test(&mut self, condition: &'a Node, awaited: u64) -> String {
        if condition.kind == Kind::Absent {
            return String::new();
        }
        let (agreement, condition) = (self.agreement(condition), self.text(condition));
        format!(
            "{agreement}if (!clwhy_idle && !({condition})) clwhy_idle = {awaited}; CLWHY_JOIN\n"
        )
    }

    fn branches(&mut self, node: &'a Node) -> String {
        let (end, otherwise) = (end_of(node.id), next_part_of(node.id));
        let mut text = self.test(&node.children[0], otherwise) + &self.lockstep(&node.children[1]);
        _ = writeln!(text, "\nif (!clwhy_idle) clwhy_idle = {end};");
        text += &wake(otherwise);
        text.extend(node.children.get(2).map(|it| self.lockstep(it)));
        format!("{{ {text}\n{} }}", wake(end))
    }

    /// A busy work-item waits for its case.
    fn cases(&mut self, node: &'a Node, selector: &'a Node, body: &'a Node) -> String {
        let end = end_of(node.id);
        let (agreement, selector) = (self.agreement(selector), self.text(selector));
        let mut text =
            format!("{agreement}if (!clwhy_idle) {{ clwhy_idle = {end}; switch ({selector}) {{\n");
        for (case, inner) in direct_cases(body) {
            let label = self.source.at(&(case.range.start..inner.range.start));
            let awaited = next_part_of(case.id);
            _ = writeln!(text, "{label} clwhy_idle = {awaited}; break;");
        }
        let outer = replace(&mut self.jumps.lockstep_breakable, node.id);
        let body = self.lockstep(body);
        self.jumps.lockstep_breakable = outer;
        format!("{{ {text}}} }}\n{body}\n{} }}", wake(end))
    }

    fn repeat(
        &mut self,
        node: &'a Node,
        condition: &'a Node,
        body: &'a Node,
        step: Option<&'a Node>,
    ) -> String {
        let outer_loop = replace(&mut self.jumps.lockstep_loop, node.id);
        let outer_breakable = replace(&mut self.jumps.lockstep_breakable, node.id);
        let test = self.test(condition, end_of(node.id))
            + "if (!(clwhy_vote(clwhy, clwhy_idle) & CLWHY_SOME_BUSY)) break;\n";
        let mut round = self.lockstep(body) + &wake(next_part_of(node.id));
        round.extend(step.map(|step| self.lockstep(step)));
        (self.jumps.lockstep_loop, self.jumps.lockstep_breakable) = (outer_loop, outer_breakable);
        let round = match node.kind {
            Kind::Do => round + &test,
            _ => test + &round,
        };
        format!("{{ for (;;) {{ {round} }}\n{} }}", wake(end_of(node.id)))
    }

    fn meet(&mut self, function: usize, call: &Node) -> String {
        let site = self.pass.add_site(function, call, Action::Barrier, None);
        format!("clwhy_meet(clwhy, {site}, clwhy_idle)")
    }

    fn barrier(&mut self, call: &'a Node) -> String {
        let (meet, fences) = (self.meet(self.index, call), self.fences(call));
        self.note_fences(fences);
        match self.pass.checks.deep {
            true => format!(
                "{{ if ({meet} & CLWHY_SOME_BUSY) clwhy_pass_barrier(clwhy, {fences}); CLWHY_JOIN }}\n"
            ),
            false => format!("{meet};\n"),
        }
    }

    /// Goes before a call that gathers the group. If only some have come, they leave the function.
    fn agreement(&mut self, node: &'a Node) -> String {
        let divergence = self.pass.divergence;
        let mut text = String::new();
        for call in node.descendants() {
            match divergence.gathering(self.index, call) {
                Gathering::Maybe if divergence.divergent_calls.contains_key(&call.id) => {
                    self.add_gap(WhyUnchecked::TangledBarrier);
                }
                Gathering::Always(function, call) if text.is_empty() => {
                    let meet = self.meet(function, call);
                    text = format!(
                        "if (({meet} & CLWHY_SOME_IDLE) && !clwhy_idle) clwhy_idle = {RETURNED}; CLWHY_JOIN\n"
                    );
                }
                _ => {}
            }
        }
        text
    }

    /// Turns a jump out of a guarded statement into a wait.
    pub(super) fn jump(&mut self, node: &'a Node) -> Option<String> {
        let guarded = self.jumps.guarded?;
        let mut result = String::new();
        let awaited = match node.kind {
            Kind::Break if self.jumps.loops + self.jumps.switches == 0 => {
                end_of(self.jumps.lockstep_breakable)
            }
            Kind::Goto => {
                let (_, label) = self.destination(node)?;
                let is_outside = !guarded.range.contains(&label.range.start);
                is_outside.then(|| next_part_of(label.id))?
            }
            Kind::Continue if self.jumps.loops == 0 => next_part_of(self.jumps.lockstep_loop),
            Kind::Return => {
                result.extend(self.function.result.map(|_| "clwhy_result = "));
                let value = node.children.first();
                result.extend(value.map(|it| format!("({})", self.text(it))));
                RETURNED
            }
            Kind::For | Kind::While | Kind::Do | Kind::Switch => {
                let outer = (self.jumps.loops, self.jumps.switches);
                self.jumps.loops += u32::from(node.is_loop());
                self.jumps.switches += u32::from(!node.is_loop());
                let text = self.text_within(node);
                (self.jumps.loops, self.jumps.switches) = outer;
                return Some(text);
            }
            _ => return None,
        };
        let past = format!("clwhy_past{}", guarded.id);
        Some(format!(
            "{{ {result}; clwhy_idle = {awaited}; goto {past}; }}"
        ))
    }
}

/// The cases that label a statement of the switch's own block, each with what follows its colon.
fn direct_cases(body: &Node) -> impl Iterator<Item = (&Node, &Node)> {
    fn labelled(node: &Node) -> Option<(&Node, &Node)> {
        let inner = node.children.last().filter(|_| node.kind == Kind::Case)?;
        Some((node, inner))
    }
    let chain = |first| std::iter::successors(labelled(first), |(_, inner)| labelled(inner));
    body.children.iter().flat_map(chain)
}

/// Whether none of its cases lies within another statement.
fn has_plain_cases(switch: &Node) -> bool {
    fn count(node: &Node) -> usize {
        let inner = node.children.iter().filter(|it| it.kind != Kind::Switch);
        usize::from(node.kind == Kind::Case) + inner.map(count).sum::<usize>()
    }
    (switch.body()).is_some_and(|body| direct_cases(body).count() == count(body))
}
