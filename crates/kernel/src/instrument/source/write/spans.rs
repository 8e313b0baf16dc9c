//! Follows each pointer back to the memory that it was derived from.

use super::Writer;
use super::splice::type_of;
use crate::instrument::source::path::{Path, Root, addressed};
use crate::instrument::source::program::Callee;
use crate::instrument::source::read::{Cast, Id, Kind, Node, Shape};
use crate::syntax::builtins::BuiltIn;
use clwhy_launch::instrumented::{CheckedVariable, Region, Space};
use std::fmt::Write;

pub const ANYWHERE: &str = "CLWHY_ANYWHERE";

pub struct Span {
    /// An expression without effects, which is right just after the pointer has been evaluated.
    pub text: String,
    /// False if it may turn out to be [`ANYWHERE`].
    pub is_sure: bool,
}

impl Span {
    pub fn sure(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            is_sure: true,
        }
    }

    pub fn unknown() -> Self {
        Self {
            text: ANYWHERE.to_owned(),
            is_sure: false,
        }
    }
}

/// The variable that holds the span of a variable, or of an expression.
pub fn holder(id: Id) -> String {
    format!("clwhy_span{id}")
}

pub fn is_holder(span: &str) -> bool {
    span.starts_with("clwhy_span")
}

pub fn flag(space: Option<Space>) -> &'static str {
    match space {
        Some(Space::Global) => "CLWHY_GLOBAL",
        Some(Space::Constant) => "CLWHY_CONSTANT",
        Some(Space::Local) => "CLWHY_LOCAL",
        Some(Space::Private) => "CLWHY_PRIVATE",
        None => "0",
    }
}

/// What the source calls the pointer or array in an expression.
pub fn name_of(node: &Node) -> String {
    let node = node.core();
    let holds_memory = |it: &&Node| it.ty.is_pointer() || it.ty.is_array();
    match node.kind {
        Kind::Reference(_) | Kind::Member { .. } => node.name.clone(),
        Kind::Call | Kind::Conditional => String::new(),
        _ => {
            let inner = node.children.iter().find(holds_memory);
            (inner.or(node.children.first())).map_or(String::new(), name_of)
        }
    }
}

impl<'a> Writer<'a, '_> {
    /// It must be asked for before the pointer's text is made, which it may add to.
    pub(super) fn span(&mut self, pointer: &'a Node) -> Span {
        let children = &pointer.children[..];
        let tracked = |lvalue| self.program.tracked(lvalue);
        if let Some(id) = pointer.loaded().or(pointer.modified()).and_then(tracked) {
            return self.held(id, id);
        }
        match pointer.ty.shape {
            Shape::Pointer(_) => {}
            Shape::Sampler | Shape::Image { .. } => return self.sampler(pointer),
            _ => return Span::unknown(),
        }
        match (&pointer.kind, addressed(pointer).map(Path::of)) {
            (_, Some(None)) => Span::unknown(),
            (_, Some(Some(path))) => self.span_of_root(path.root),
            (Kind::Parentheses | Kind::Cast(Cast::Reinterpret | Cast::ToBase), _) => {
                self.span(&children[0])
            }
            (Kind::Bound { is_whole: true }, _) => Span::sure(ANYWHERE),
            (Kind::Bound { .. }, _) => Span::unknown(),
            (Kind::Cast(Cast::Null), _) => Span::sure("CLWHY_NOWHERE"),
            (Kind::Cast(Cast::ChangeSpace), _) => self.change_space(&children[0], pointer),
            (Kind::Assignment, _) if pointer.name == "=" => self.span(&children[1]),
            (Kind::Binary, _) if !children[1].ty.is_pointer() && pointer.name != "," => {
                self.span(&children[0])
            }
            (Kind::Binary, _) => self.span(&children[1]),
            (Kind::Conditional, _) => self.choose(pointer),
            (Kind::Call, _) => match self.program.callee(pointer) {
                Callee::Own(index) if self.program.functions[index].returns_pointer() => {
                    self.held(pointer.id, self.program.functions[index].node.id)
                }
                Callee::BuiltIn(_, BuiltIn::ChangeSpace) => {
                    self.change_space(&children[1], pointer)
                }
                _ => self.look_up(pointer),
            },
            _ => self.look_up(pointer),
        }
    }

    pub(super) fn span_of_root(&mut self, root: Root<'a>) -> Span {
        match root {
            Root::Variable(reference) => self.span_of_variable(reference),
            Root::Pointer { base, .. } => self.span(base),
        }
    }

    fn held(&self, id: Id, source: Id) -> Span {
        Span {
            text: holder(id),
            is_sure: !self.pass.lessons.unsure.contains(&source),
        }
    }

    /// Notes that the variable or the function of this id takes on the span.
    pub(super) fn pass_on(&mut self, span: Span, id: Id) -> String {
        (self.pass.lessons.unsure).extend((!span.is_sure).then_some(id));
        span.text
    }

    pub(super) fn add_holder(&mut self, id: Id) -> String {
        let holder = holder(id);
        _ = writeln!(self.body.declarations, "clwhy_span {holder} = {ANYWHERE};");
        holder
    }

    fn span_of_variable(&mut self, reference: &'a Node) -> Span {
        let (id, name) = (
            reference.referent().unwrap_or_default(),
            self.plain(reference),
        );
        match reference.ty.space {
            _ if matches!(reference.ty.shape, Shape::Array(_, None)) => Span::unknown(),
            Some(Space::Local) if self.pass.checks.deep => Span::sure(holder(id)),
            _ if self.marked.contains(&id) => {
                let (span, marks) = (self.extent(id, name).text, format!("clwhy_marks{id}"));
                let shift = self.program.grain(&reference.ty).ilog2();
                Span::sure(format!(
                    "clwhy_shade_private({span}, {marks}, sizeof {marks} / 4, {shift})"
                ))
            }
            _ => self.extent(id, name),
        }
    }

    /// A variable's span, without shadow memory. `name` is what it goes by here.
    pub(super) fn extent(&mut self, id: Id, name: &str) -> Span {
        let (Some(region), Some(variable)) = (self.region(id), self.program.variable(id)) else {
            return Span::unknown();
        };
        let space = flag(variable.ty.space);
        Span::sure(format!(
            "clwhy_object(CLWHY_AT(&CLWHY_OBJECT(({name}))), sizeof {name}, {region}, {space})"
        ))
    }

    /// The number by which the report names a variable.
    pub(super) fn region(&mut self, id: Id) -> Option<u32> {
        let &(unit, variable) = self.program.variables.get(&id)?;
        let next = self.pass.variables.len() as u32;
        let number = *self.pass.variable_numbers.entry(id).or_insert(next);
        if number == next {
            let star = if variable.ty.is_pointer() { " *" } else { "" };
            let described = CheckedVariable {
                name: variable.name.clone(),
                space: variable.ty.space.unwrap_or(Space::Private),
                declared: variable.type_name() + star,
                is_array: variable.ty.is_array(),
                place: self.pass.place(unit, variable),
            };
            self.pass.variables.push(described);
        }
        Some(Region::Variable(number).number())
    }

    /// Runs the statements, which call the pointer's value `clwhy_value`, as it is evaluated.
    pub(super) fn upon(&mut self, pointer: &Node, ty: &str, statements: &str) {
        let value = format!("clwhy_value{}", pointer.id);
        let statements = statements.replace("clwhy_value", &value);
        let before = format!("({{ {ty} {value} = (");
        self.wrap(pointer, before, format!("); {statements} {value}; }})"));
    }

    fn choose(&mut self, conditional: &'a Node) -> Span {
        let [condition, first, second] = &conditional.children[..] else {
            return Span::unknown();
        };
        let choice = format!("clwhy_choice{}", conditional.id);
        _ = writeln!(self.body.declarations, "bool {choice} = false;");
        self.wrap(condition, format!("({choice} = !!("), "))");
        let (first, second) = (self.span(first), self.span(second));
        Span {
            text: format!(
                "({choice} ? CLWHY_VALUE({}) : CLWHY_VALUE({}))",
                first.text, second.text
            ),
            is_sure: first.is_sure && second.is_sure,
        }
    }

    /// A generic pointer may count addresses from elsewhere, so the span moves as the pointer does.
    fn change_space(&mut self, from: &'a Node, to: &'a Node) -> Span {
        let span = self.span(from);
        let holder = self.add_holder(to.id);
        let address = |pointer: &Node| match pointer.ty.pointee_space() {
            Some(_) => "CLWHY_AT(clwhy_value)",
            None => "CLWHY_AT((const volatile __generic void *)clwhy_value)",
        };
        let before = format!("clwhy_before{}_", to.id);
        _ = writeln!(self.body.declarations, "ulong {before};");
        let leave = format!("{holder} = {}; {before} = {};", span.text, address(from));
        self.upon(from, &type_of(self.plain(from)), &leave);
        let arrived = address(to);
        let arrive = format!("{holder} = clwhy_moved({holder}, {arrived} - {before});");
        self.upon(to, &type_of(self.plain(to)), &arrive);
        Span {
            text: holder,
            ..span
        }
    }

    /// For a pointer that was loaded from memory or made from an integer.
    fn look_up(&mut self, pointer: &'a Node) -> Span {
        let space = pointer.ty.pointee_space();
        // A generic pointer is found where the device gives it the address that it has in its own space.
        let generic = vec![Space::Global, Space::Local, Space::Private];
        let spaces = space.map_or(generic, |it| vec![it]);
        let searched = spaces.into_iter().filter(|it| self.pass.search(*it));
        let flags: Vec<_> = searched.map(|it| flag(Some(it))).collect();
        if flags.is_empty() {
            return Span::unknown();
        }
        let holder = self.add_holder(pointer.id);
        let is_sure = space.is_some() && self.program.knows_all_of(space);
        let space = flags.join(" | ");
        let find =
            format!("{holder} = clwhy_look_up(clwhy, CLWHY_AT(clwhy_value), {space}, {is_sure});");
        self.upon(pointer, &type_of(self.plain(pointer)), &find);
        Span {
            text: holder,
            is_sure,
        }
    }

    /// Enters a variable in the table that pointers are looked up in, as its address is taken.
    pub(super) fn make_known(&mut self, address: &'a Node) -> Option<String> {
        let variable = Path::of(addressed(address)?)?.variable()?;
        let slot = *self.pass.slots.get(&variable.referent()?)?;
        let span = self.span_of_variable(variable).text;
        let address = self.text_within(address);
        Some(format!("(clwhy->known[{slot}] = {span}, {address})"))
    }

    /// An assignment to a pointer variable, which its span must follow.
    pub(super) fn move_pointer(&mut self, assignment: &'a Node) -> Option<String> {
        let variable = assignment.modified().filter(|_| assignment.name == "=")?;
        let id = self.program.tracked(variable)?;
        let span = self.span(&assignment.children[1]);
        let span = self.pass_on(span, id);
        let (assignment, name) = (self.text_within(assignment), self.plain(variable));
        Some(format!("({assignment}, {} = {span}, {name})", holder(id)))
    }
}
