//! Follows the variables that are declared without a value, in a deep instrumented kernel.
//!
//! Correct code often copies such a variable or computes with it, and then drops the result. So the
//! lack of a value is handed on from variable to variable, and is a fault only where it decides a
//! branch or an address, is updated or returned, or reaches global memory.

use super::Writer;
use super::splice::{Edit, type_of};
use crate::instrument::source::path::{Path, Step};
use crate::instrument::source::program::{Callee, ParsedProgram};
use crate::instrument::source::read::{Cast, Id, Kind, Node, Shape};
use crate::syntax::builtins::BuiltIn;
use clwhy_launch::instrumented::{Action, Space};
use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

/// What becomes of an expression's value.
#[derive(Clone, Copy)]
enum Fate<'a> {
    /// It is dropped, or goes where it is not followed.
    Unknown,
    Matters,
    /// The declaration or assignment gives it to the variable of this id.
    Goes(&'a Node, Id),
}

/// The reads and writes of one function's plain variables.
struct Flows<'a> {
    program: &'a ParsedProgram<'a>,
    reads: Vec<(&'a Node, Id, Fate<'a>)>,
    /// Declarations, assignments and updates.
    writes: Vec<(&'a Node, Id)>,
    /// The reads of other variables whose value matters. Marks tell whether those are written.
    decisive: HashMap<Id, Id>,
}

impl<'a> Flows<'a> {
    fn is_plain(&self, id: Id) -> bool {
        let variable = self.program.variable(id);
        !self.program.exposed.contains_key(&id)
            && variable.is_some_and(|it| {
                let is_value = it.ty.is_pointer() || it.ty.lane_bytes().is_some();
                it.kind != Kind::Parameter && it.ty.space == Some(Space::Private) && is_value
            })
    }

    fn variable(&self, lvalue: &'a Node) -> Option<Id> {
        let id = Path::of(lvalue)?.variable()?.referent()?;
        self.is_plain(id).then_some(id)
    }

    fn visit(&mut self, node: &'a Node, fate: Fate<'a>) {
        let children = &node.children[..];
        let mut fates = vec![Fate::Unknown; children.len()];
        match (&node.kind, node.modified()) {
            (Kind::Sealed, _) => return,
            (_, Some(lvalue)) => {
                let variable = self.variable(lvalue);
                self.writes.extend(variable.map(|id| (node, id)));
                fates[1..].fill(match variable {
                    Some(id) if node.name == "=" && lvalue.referent().is_some() => {
                        Fate::Goes(node, id)
                    }
                    _ if lvalue.ty.space == Some(Space::Global) => Fate::Matters,
                    _ => Fate::Unknown,
                });
            }
            (Kind::Variable { .. }, _) if self.is_plain(node.id) => {
                self.writes.push((node, node.id));
                fates.fill(Fate::Goes(node, node.id));
            }
            (Kind::Cast(Cast::Load), _) => {
                let variable = self.variable(&children[0]);
                self.reads.extend(variable.map(|id| (node, id, fate)));
                if let (None, Fate::Matters) = (variable, fate) {
                    let other = Path::of(&children[0]).and_then(|it| it.variable()?.referent());
                    self.decisive.extend(other.map(|id| (children[0].id, id)));
                }
            }
            (Kind::If | Kind::While | Kind::Switch, _) => fates[0] = Fate::Matters,
            (Kind::For | Kind::Do, _) => fates[1] = Fate::Matters,
            (Kind::Return | Kind::Subscript | Kind::Member { is_arrow: true }, _) => {
                fates.fill(Fate::Matters)
            }
            _ if node.is_unary("*") => fates.fill(Fate::Matters),
            (Kind::Binary, _) if node.name == "," => fates[1] = fate,
            (Kind::Conditional, _) if matches!(children[0].ty.shape, Shape::Vector { .. }) => {}
            (Kind::Parentheses | Kind::Cast(_) | Kind::Unary { .. }, _) => fates.fill(fate),
            (Kind::Binary | Kind::Conditional, _) => fates.fill(fate),
            (Kind::Call, _) => match self.program.callee(node) {
                Callee::BuiltIn(name, _) if name.contains("select") || name.contains("shuffle") => {
                }
                Callee::BuiltIn(_, BuiltIn::Other | BuiltIn::ImageQuery) => fates.fill(fate),
                Callee::BuiltIn(_, BuiltIn::Atomic { .. } | BuiltIn::Image(_)) => {
                    fates.fill(Fate::Matters)
                }
                _ => {}
            },
            _ => {}
        }
        (children.iter().zip(fates)).for_each(|(child, fate)| self.visit(child, fate));
    }

    /// Those that are declared without a value, and those that may get theirs from one of these.
    fn unset(&self, starts_unset: impl Fn(&Node) -> bool) -> BTreeSet<Id> {
        let declared = self.writes.iter().filter(|it| starts_unset(it.0));
        let mut unset: BTreeSet<_> = declared.map(|it| it.1).collect();
        loop {
            let known = unset.len();
            for &(_, from, fate) in &self.reads {
                if let (Fate::Goes(_, to), true) = (fate, unset.contains(&from)) {
                    unset.insert(to);
                }
            }
            if unset.len() == known {
                return unset;
            }
        }
    }
}

/// It is 0 while the variable of this id has a value, or gathers that for an assignment.
fn flag(id: Id) -> String {
    format!("clwhy_unset{id}")
}

impl<'a> Writer<'a, '_> {
    /// It comes before any of the function's text is made.
    pub(super) fn follow_unset_variables(&mut self) {
        let mut flows = Flows {
            program: self.program,
            reads: Vec::new(),
            writes: Vec::new(),
            decisive: HashMap::new(),
        };
        flows.visit(self.function.body, Fate::Unknown);
        self.unset = flows.unset(|it| self.starts_unset(it));
        self.decisive = flows.decisive;
        for id in &self.unset {
            _ = writeln!(self.body.declarations, "uint {} = 0;", flag(*id));
        }
        flows.reads.retain(|it| self.unset.contains(&it.1));
        flows.writes.retain(|it| self.unset.contains(&it.1));
        for (read, id, fate) in flows.reads {
            let before = match fate {
                Fate::Unknown => continue,
                Fate::Matters => self.use_of(&read.children[0], Action::Read, id),
                Fate::Goes(_, to) if !self.unset.contains(&to) => continue,
                Fate::Goes(by, _) => format!("clwhy_inherit(&{}, {})", flag(by.id), flag(id)),
            };
            self.wrap(read, format!("({before}, "), ")");
        }
        (flows.writes.into_iter()).for_each(|(write, id)| self.follow_unset_write(write, id));
    }

    fn use_of(&mut self, lvalue: &'a Node, action: Action, id: Id) -> String {
        let site = self.pass.add_site(self.index, lvalue, action, Some(lvalue));
        format!("clwhy_use(clwhy, {site}, {})", flag(id))
    }

    fn follow_unset_write(&mut self, write: &'a Node, id: Id) {
        let own = flag(id);
        let Some(lvalue) = write.modified() else {
            let mut leaves = write
                .descendants()
                .skip(1)
                .filter(|it| it.kind != Kind::List);
            if let Some(value) = leaves.next().filter(|it| !it.range.is_empty()) {
                let ty = format!("({})", type_of(&write.name));
                let cast = if write.ty.is_pointer() { &ty } else { "" };
                self.wrap(value, format!("({own} = 0, {cast}("), "))");
            }
            return;
        };
        let is_lane = |it: &Step| matches!(it, Step::Swizzle(_) | Step::Lane(..));
        if write.name != "=" {
            let used = self.use_of(lvalue, Action::Update, id);
            self.wrap(write, format!("({used}, {own} = 0, "), ")");
        } else if Path::of(lvalue).is_some_and(|path| path.steps.iter().any(is_lane)) {
            self.wrap(write, format!("({own} = 0, "), ")");
        } else {
            let (gathered, name) = (flag(write.id), self.plain(lvalue));
            _ = writeln!(self.body.declarations, "uint {gathered};");
            let after = format!(", {own} = {gathered}, {name})");
            self.wrap(write, format!("({gathered} = 0, "), after);
        }
    }

    fn starts_unset(&self, node: &Node) -> bool {
        // An initializer would have to follow an attribute.
        let rest = || self.source.code[node.range.end..].trim_start();
        node.is_variable() && node.children.is_empty() && rest().starts_with([',', ';'])
    }

    /// The variable gets 0, since a compiler may drop any code that depends on no value at all.
    pub(super) fn initializer(&mut self, node: &'a Node) -> Option<Edit> {
        if !self.unset.contains(&node.id) || !self.starts_unset(node) {
            return None;
        }
        let (region, ty) = (self.region(node.id)?, type_of(&node.name));
        let text = format!(" = ({} = {region}, ({ty})0)", flag(node.id));
        Some((node.range.end..node.range.end, text))
    }
}
