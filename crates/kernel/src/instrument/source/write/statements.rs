//! Rewrites a function's body: its declarations and its returns.

use super::kernel::local_arrays;
use super::splice::{Edit, apply, type_of};
use super::{Body, Writer};
use crate::instrument::source::path::Path;
use crate::instrument::source::read::{Kind, Node, Shape};
use clwhy_launch::instrumented::{Space, WhyUnchecked};

/// The largest private variable whose bytes are marked as they are written.
const MOST_MARKS: u32 = 4096;
pub const RESULT_TYPE: &str = "clwhy_result_type";

/// The label at the end of a block.
pub fn exit_of(block: &Node) -> String {
    format!("clwhy_end{}", block.id)
}

impl<'a> Writer<'a, '_> {
    pub(super) fn finish(mut self) -> Body {
        let (function, block) = (self.function, self.function.body);
        let in_lockstep = self.needs_lockstep();
        let is_cpp = self.program.is_cpp();
        if let Some(result) = function.result.filter(|_| is_cpp && in_lockstep) {
            let name = result.number().map_or("bool".into(), |it| it.to_string());
            self.body.declarations = format!("typedef {name} {RESULT_TYPE};\n");
        } else if function.returns_pointer() && !is_cpp || in_lockstep && function.result.is_some()
        {
            let names: Vec<_> = function.node.parameters().map(|it| &it.name[..]).collect();
            let call = format!("{}({})", function.node.name, names.join(", "));
            self.body.declarations = format!("typedef __typeof__({call}) {RESULT_TYPE};\n");
        }
        // C++ forbids a jump past a declaration.
        if function.result.is_none() && !in_lockstep && !is_cpp {
            self.join_returns(block);
        }
        if in_lockstep {
            self.body.votes = true;
            self.body.declarations += "uint clwhy_idle = 0;\n";
        }
        if self.pass.checks.deep {
            self.follow_unset_variables();
        }
        if self.pass.checks.values {
            self.follow_floats();
            block.rewritable().for_each(|it| self.check_operands(it));
        }
        if self.pass.checks.trail {
            self.leave_trail();
        }
        for node in block.rewritable().filter(|it| it.is_loop()) {
            self.let_loop_end(node);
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

    /// Has the returns after a block's last barrier meet at its end, for the reason that `CLWHY_JOIN`
    /// gives. Nothing follows the block in its function.
    fn join_returns(&mut self, block: &'a Node) {
        let mut statements = block.children.iter();
        let Some(last) = statements.rposition(|it| self.holds_gathering(it)) else {
            return;
        };
        let (gathering, rest) = (&block.children[last], &block.children[last + 1..]);
        let Some(end) = rest.last() else {
            let is_branch = |it: &&Node| gathering.kind == Kind::If && it.kind == Kind::Block;
            let branches = gathering.children.iter().filter(is_branch);
            return branches.for_each(|it| self.join_returns(it));
        };
        let is_sealed = |it: &Node| it.kind == Kind::Sealed;
        let is_plain_return = |it: &&Node| it.kind == Kind::Return && it.children.is_empty();
        let later = rest.iter().filter(|it| !it.descendants().any(is_sealed));
        let later = later.flat_map(Node::descendants);
        let returns: Vec<_> = later.filter(is_plain_return).collect();
        if !returns.is_empty() {
            let label = exit_of(block);
            (self.exits).extend(returns.iter().map(|it| (it.id, label.clone())));
            self.wrap(end, "", format!(" {label}:; CLWHY_JOIN"));
        }
    }

    pub(super) fn statement(&mut self, node: &'a Node) -> Option<String> {
        match node.kind {
            Kind::Block => {
                let edits = self.block(node, Self::text);
                return Some(self.edited(node, edits));
            }
            Kind::If if self.holds_gathering(node) => {
                let branches = node.children[1..]
                    .iter()
                    .filter(|it| it.kind != Kind::Block);
                branches.for_each(|it| self.wrap(it, "{ ", " CLWHY_JOIN }"));
            }
            Kind::Statement => self.discarded = node.children.first().map(|it| it.core().id),
            Kind::Variable { is_static, .. } => {
                if is_static || node.ty.space != Some(Space::Private) {
                    return Some(self.plain(node).to_owned());
                }
                self.declare(node);
            }
            Kind::Assembly => {
                let reaches_memory = |it: &Node| {
                    it.ty.is_pointer() || Path::of(it).is_some_and(|it| it.variable().is_none())
                };
                self.pass.lessons.has_unseen_writes |=
                    self.pass.checks.deep && !node.children.is_empty();
                if node.children.iter().any(reaches_memory) {
                    self.add_gap(WhyUnchecked::UnknownFunction);
                }
            }
            Kind::Return if let Some(label) = self.exits.get(&node.id) => {
                return Some(format!("goto {label};"));
            }
            Kind::Return if self.function.returns_pointer() => {
                let pointer = node.children.first()?;
                let span = self.span(pointer);
                let span = self.pass_on(span, self.function.node.id);
                let test = if self.function.is_lambda {
                    "if (clwhy_returned) "
                } else {
                    ""
                };
                let hand_back = format!("{test}*clwhy_returned = {span};");
                match self.type_of_pointer(pointer, RESULT_TYPE) {
                    Some(ty) => self.upon(pointer, &ty, &hand_back),
                    None => self.wrap(node, format!("{{ {hand_back} "), " }"),
                }
            }
            _ => {}
        }
        self.jump(node)
    }

    /// Edits for the statements, as `rewrite` gives it.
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
                    text += &self.step_of_declaration(declaration);
                }
            }
            if statement.is_loop()
                || matches!(statement.kind, Kind::If | Kind::Switch | Kind::Attributed)
            {
                text += " CLWHY_JOIN";
            }
            (statement.range.clone(), text)
        });
        let edits = edits.collect();
        self.skim(block, edits)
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
        let declared = format!("__typeof__({})", variable.name);
        let is_null = !value.as_written().ty.is_pointer();
        let ty = self
            .type_of_pointer(value, &declared)
            .or(is_null.then_some(declared));
        if let Some(ty) = ty {
            self.upon(value, &ty, &format!("{holder} = {span};"));
        }
    }

    /// A type to keep it in on its way to one that is `declared` so. C++ may deduce that from the
    /// pointer itself, and has none if the text is no pointer.
    fn type_of_pointer(&self, pointer: &Node, declared: &str) -> Option<String> {
        if !self.program.is_cpp() {
            return Some(declared.to_owned());
        }
        let written = pointer.as_written();
        let has_type =
            written.ty.is_pointer() && !matches!(written.kind, Kind::Bound { .. } | Kind::List);
        has_type.then(|| type_of(self.plain(pointer)))
    }

    /// What follows a declaration: shadow memory, or the declaration of an instrumented helper.
    fn companion(&mut self, declaration: &'a Node, statement: &Node, block: &Node) -> String {
        let (id, name) = (declaration.id, &declaration.name);
        let mut text = String::new();
        match (&declaration.kind, declaration.ty.space) {
            (Kind::Function(_), _) if let Some(callee) = self.program.definition(id) => {
                let unit = self.function.unit;
                text = self.pass.helper_head(unit, declaration, callee) + ";";
            }
            _ if !self.pass.checks.deep => {}
            (Kind::Variable { .. }, Some(Space::Local)) => {
                let array = local_arrays(self.function).position(|it| it.id == id);
                let shift = self.program.grain(&declaration.ty).ilog2();
                let (span, array) = (self.extent(id, name).text, array.unwrap_or_default());
                let holder = self.add_holder(id);
                text = format!(" {holder} = clwhy_shade_local(clwhy, {span}, {array}, {shift});");
            }
            (Kind::Variable { .. }, Some(Space::Private))
                if self.deserves_marks(declaration, statement, block) =>
            {
                self.marked.insert(id);
                let shift = self.program.grain(&declaration.ty).ilog2();
                let count = format!(
                    "sizeof {name} <= {MOST_MARKS} ? CLWHY_MARK_WORDS(sizeof {name}, {shift}) : 1"
                );
                text = format!(" uint clwhy_marks{id}[{count}] = {{0}};");
            }
            _ => {}
        }
        text
    }

    /// Whether it starts unwritten, and is an array, is updated, or has a value that matters.
    fn deserves_marks(&self, variable: &Node, statement: &Node, block: &Node) -> bool {
        let names_it = |node: &Node| node.referent() == Some(variable.id);
        let updates_it = |node: &Node| node.name != "=" && node.modified().is_some_and(names_it);
        let element = variable.ty.innermost();
        let is_data = element.lane_bytes().is_some() || element.shape == Shape::Data;
        // A span that is looked up may outlive its variable, and so its marks.
        let may_be_stale = self.pass.lessons.searched.contains(&Space::Private);
        variable.children.is_empty()
            && is_data
            && !may_be_stale
            && !self.pass.lessons.has_unseen_writes
            && !self.unset.contains(&variable.id)
            && !statement.descendants().any(names_it)
            && (variable.ty.is_array()
                || self.decisive.values().any(|it| *it == variable.id)
                || block.descendants().any(updates_it))
    }
}
