//! Rewrites a function's body: its declarations and its returns.

use super::kernel::local_arrays;
use super::spans::holder;
use super::splice::{Edit, apply};
use super::{Body, Writer};
use crate::instrument::path::Path;
use crate::instrument::read::{Kind, Node, Shape};
use clwhy_api::twin::{Gap, Space};
use std::fmt::Write;

/// The largest private variable whose bytes are marked as they are written.
const MOST_MARKS: u32 = 4096;
pub const RESULT_TYPE: &str = "clwhy_result_type";

impl<'a> Writer<'a, '_> {
    pub(super) fn finish(mut self) -> Body {
        let (function, block) = (self.function, self.function.body);
        let in_lockstep = self.needs_lockstep();
        if function.returns_pointer() || in_lockstep && function.result.is_some() {
            let names: Vec<_> = function.node.parameters().map(|it| &it.name[..]).collect();
            let call = format!("{}({})", function.node.name, names.join(", "));
            self.body.declarations = format!("typedef __typeof__({call}) {RESULT_TYPE};\n");
        }
        if self.pass.deep {
            self.follow_unset_variables();
        }
        let first = block.children.first();
        let start = first.map_or(block.range.end - 1, |first| first.range.start);
        let edits = match in_lockstep {
            true => self.lockstep_body(),
            false => self.block(block, Self::text),
        };
        self.body.opening = self.source.at(&(block.range.start..start)).to_owned();
        self.body.statements = apply(&self.source.code, &(start..block.range.end), edits);
        self.body
    }

    pub(super) fn statement(&mut self, node: &'a Node) -> Option<String> {
        match node.kind {
            Kind::Block => {
                let edits = self.block(node, Self::text);
                return Some(self.edited(node, edits));
            }
            Kind::Attributed => self.attributed = node.children.last().map(|it| it.id),
            Kind::Statement => self.discarded = node.children.first().map(|it| it.core().id),
            Kind::Variable { is_static, .. } => {
                if is_static || node.ty.space != Some(Space::Private) {
                    return Some(self.plain(node).to_owned());
                }
                self.declare(node);
            }
            Kind::For | Kind::While | Kind::Do
                if may_search(node) && !self.holds_gathering(node) =>
            {
                let body = match node.kind {
                    Kind::Do => node.children.first()?,
                    _ => node.children.last()?,
                };
                self.wrap(
                    body,
                    "{ if (CLWHY_IS_LOST) break; ".to_owned(),
                    " }".to_owned(),
                );
                // An attribute has to stand right before its loop.
                if self.attributed != Some(node.id) {
                    let text = self.jump(node).unwrap_or_else(|| self.text_within(node));
                    return Some(format!("{{ {text} CLWHY_JOIN }}"));
                }
            }
            Kind::Assembly => {
                let reaches_memory = |it: &Node| {
                    it.ty.is_pointer() || Path::of(it).is_some_and(|it| it.variable().is_none())
                };
                if node.children.iter().any(reaches_memory) {
                    self.add_gap(Gap::UnknownFunction);
                }
            }
            Kind::Return if self.function.returns_pointer() => {
                let pointer = node.children.first()?;
                let span = self.span(pointer);
                let span = self.pass_on(span, self.function.node.id);
                self.upon(pointer, RESULT_TYPE, &format!("*clwhy_returned = {span};"));
            }
            _ => {}
        }
        self.jump(node)
    }

    /// An edit for each statement, as `rewrite` gives it.
    pub(super) fn block(
        &mut self,
        block: &'a Node,
        rewrite: fn(&mut Self, &'a Node) -> String,
    ) -> Vec<Edit> {
        let edits = block.children.iter().map(|statement| {
            let mut text = rewrite(self, statement);
            if statement.kind == Kind::Declarations {
                for declaration in &statement.children {
                    text += &self.companion(declaration, statement, block);
                }
            }
            (statement.range.clone(), text)
        });
        edits.collect()
    }

    fn declare(&mut self, variable: &'a Node) {
        if !self.program.is_tracked(variable.id) {
            return;
        }
        let holder = self.add_holder(variable.id);
        let Some(mut value) = variable.children.first() else {
            return;
        };
        while let (Kind::List, [only]) = (&value.kind, &value.children[..]) {
            value = only;
        }
        let span = self.span(value);
        let span = self.pass_on(span, variable.id);
        let ty = format!("__typeof__({})", variable.name);
        self.upon(value, &ty, &format!("{holder} = {span};"));
    }

    /// What follows a declaration: shadow memory, or the declaration of a helper's twin.
    fn companion(&mut self, declaration: &'a Node, statement: &Node, block: &Node) -> String {
        let (id, name) = (declaration.id, &declaration.name);
        let mut text = String::new();
        match (&declaration.kind, declaration.ty.space) {
            (Kind::Function { .. }, _) => {
                if let Some(callee) = self.program.definition(id) {
                    text = self
                        .pass
                        .helper_head(self.function.unit, declaration, callee)
                        + ";";
                }
            }
            _ if !self.pass.deep => {}
            (Kind::Variable { .. }, Some(Space::Local)) => {
                let array = local_arrays(self.function).position(|it| it.id == id);
                let shift = self.program.grain(&declaration.ty).ilog2();
                let (span, array) = (self.extent(id).text, array.unwrap_or_default());
                self.add_holder(id);
                _ = write!(
                    text,
                    " {} = clwhy_shade_local(clwhy, {span}, {array}, {shift});",
                    holder(id)
                );
            }
            (Kind::Variable { .. }, Some(Space::Private))
                if self.deserves_marks(declaration, statement, block) =>
            {
                self.marked.insert(id);
                let count = format!("sizeof {name} <= {MOST_MARKS} ? sizeof {name} : 1");
                _ = write!(text, " uchar clwhy_marks{id}[{count}] = {{0}};");
            }
            _ => {}
        }
        text
    }

    /// Whether it starts unwritten, and is an array or a number that is updated.
    fn deserves_marks(&self, variable: &Node, statement: &Node, block: &Node) -> bool {
        let names_it = |node: &Node| node.referent() == Some(variable.id);
        let updates_it = |node: &Node| node.name != "=" && node.modified().is_some_and(names_it);
        let element = variable.ty.innermost();
        let is_data = element.lane_bytes().is_some() || element.shape == Shape::Data;
        // A span that is looked up may outlive its variable, and so its marks.
        let may_be_stale = self.pass.hindsight.searched.contains(&Space::Private);
        variable.children.is_empty()
            && is_data
            && !may_be_stale
            && !self.unset.contains(&variable.id)
            && !statement.descendants().any(names_it)
            && (variable.ty.is_array() || block.descendants().any(updates_it))
    }
}

/// Whether a loop may go on until it reads a certain value, and not just count up to a limit.
fn may_search(repeated: &Node) -> bool {
    let [_, condition, step, _] = &repeated.children[..] else {
        return true;
    };
    let compares = condition.bare().name.starts_with(['<', '>']) && condition.is_harmless();
    !compares || step.kind == Kind::Absent
}
