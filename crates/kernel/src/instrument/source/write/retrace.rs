//! Writes the code that evaluates an expression once more, an operation at a time, after it has given a
//! NaN or an infinity.
//!
//! The expression itself stays as it is, so the compiler fuses its operations as in the original. Only
//! its leaves, such as reads and calls, are kept in variables.

use super::Writer;
use super::keys::Key;
use super::places::somewhere;
use super::splice::{apply, type_of};
use crate::instrument::source::arithmetic::{Dependence, dependence};
use crate::instrument::source::path::Path;
use crate::instrument::source::program::Callee;
use crate::instrument::source::read::{Cast, Id, Kind, Node};
use crate::syntax::builtins::BuiltIn;
use clwhy_launch::instrumented::layout::MOST_OPERANDS;
use clwhy_launch::instrumented::{Action, Space};
use clwhy_launch::number::{NumberKind, NumberType};
use std::collections::HashSet;
use std::fmt::Write;

#[derive(Default)]
pub struct Retrace {
    /// The variables for the leaves, which go before the expression.
    pub declarations: String,
    /// They leave the result on the stack of operands.
    pub steps: String,
    /// The variables that the expression changes.
    changed: HashSet<Id>,
}

/// A condition, for a variable.
pub fn is_odd(value: &str, number: NumberType) -> String {
    let any = if number.lanes > 1 { "ANY_" } else { "" };
    format!("CLWHY_{any}ODD({value}, {})", number.lanes)
}

/// A variable's type, as the runtime takes it.
pub fn typed(variable: &str, number: NumberType) -> String {
    let kinds = [NumberKind::Float, NumberKind::Signed, NumberKind::Unsigned];
    let kind = kinds
        .iter()
        .position(|it| *it == number.scalar.kind)
        .unwrap_or_default();
    format!("CLWHY_TYPE({variable}, {kind}, {})", number.lanes)
}

/// Without parentheses, and without the conversions to a float that its place implies.
pub fn stripped(node: &Node) -> &Node {
    match (&node.kind, &node.children[..]) {
        (Kind::Parentheses, [inner]) => stripped(inner),
        (Kind::Cast(Cast::Load), _) => node,
        (Kind::Cast(_), [inner]) if inner.range == node.range && node.ty.float().is_some() => {
            stripped(inner)
        }
        _ => node,
    }
}

impl Retrace {
    /// For a value without effects that is kept under this key.
    pub fn recall(value: &str, number: NumberType, key: Key) -> Self {
        let mut retrace = Self::default();
        retrace.load(0, value, number, (key, 0, somewhere(None)));
        retrace
    }

    /// For what is evaluated before the steps are taken.
    pub fn note_changes(&mut self, node: &Node) {
        let changed = node
            .descendants()
            .filter_map(|it| Path::of(it.modified()?)?.variable()?.referent());
        self.changed.extend(changed);
    }

    /// Hands the value to the runtime, and gives a variable that has it.
    fn copy(&mut self, value: &str) -> String {
        let name = format!("clwhy_cold{}", self.steps.len());
        _ = write!(
            self.steps,
            "{} {name} = {value}; CLWHY_HAND(0, {name}); ",
            type_of(value)
        );
        name
    }

    pub fn load(
        &mut self,
        at: usize,
        value: &str,
        number: NumberType,
        (key, site, place): (Key, usize, &str),
    ) -> String {
        let name = self.copy(value);
        _ = write!(
            self.steps,
            "clwhy_load(origins, {at}, {}, {key}, {site}, {place}); ",
            typed(&name, number)
        );
        name
    }

    /// The operation at this site makes the value from so many operands.
    pub fn compute(
        &mut self,
        at: usize,
        value: &str,
        number: NumberType,
        (count, how, site): (usize, Dependence, usize),
    ) -> String {
        let name = self.copy(value);
        let how = match how {
            Dependence::ByLane => "BY_LANE",
            Dependence::AcrossLanes => "ACROSS_LANES",
            Dependence::ByChoice => "BY_CHOICE",
        };
        _ = write!(
            self.steps,
            "clwhy_compute(origins, {at}, {}, {count}, CLWHY_{how}, {site}); ",
            typed(&name, number)
        );
        name
    }

    /// A statement that takes the steps if the value is not finite, and `then` goes on.
    pub fn if_odd(&self, value: &str, number: NumberType, then: &str) -> String {
        format!(
            "if (clwhy_pursues(clwhy, {}, CLWHY_FINITE)) {{ CLWHY_OPEN {}{then} }} CLWHY_JOIN ",
            is_odd(value, number),
            self.steps
        )
    }
}

impl<'a> Writer<'a, '_> {
    /// The type to keep a value in, as it is spelt. Where clang has a `double`, the driver may have a
    /// `float`: the device may lack the one, or an option may make literals the other.
    pub(super) fn spelled(&self, node: &Node) -> Option<(String, NumberType)> {
        let (number, written) = (node.ty.number()?, stripped(node));
        Some(match number.scalar.is_float() && number.scalar.bytes == 8 {
            true => (type_of(self.plain(written)), written.ty.number()?),
            false => (number.to_string(), number),
        })
    }

    /// Adds the steps that leave the node's value at this depth of the stack.
    pub(super) fn retrace(&mut self, node: &'a Node, at: usize, retrace: &mut Retrace) {
        retrace.note_changes(node);
        self.step(node, at, retrace, true);
    }

    /// Adds the step to `value`, which has the result after an implied conversion, if that can overflow.
    pub(super) fn retrace_narrowing(
        &mut self,
        node: &'a Node,
        (value, number): (&str, NumberType),
        retrace: &mut Retrace,
    ) {
        let written = stripped(node);
        if written.ty.lane_bytes() > Some(number.scalar.bytes) {
            let site = self.add_operation(written, Action::Conversion, &[written], number);
            retrace.compute(0, value, number, (1, Dependence::ByLane, site));
        }
    }

    /// The operands of a floating-point operation that can be evaluated again.
    fn operation(&self, node: &'a Node) -> Option<(&'a [Node], Dependence)> {
        node.ty.float()?;
        let found = match (&node.kind, &node.name[..]) {
            (Kind::Binary, "+" | "-" | "*" | "/") | (Kind::Unary { .. }, "+" | "-") => {
                (&node.children[..], Dependence::ByLane)
            }
            (Kind::Cast(Cast::Other | Cast::Reinterpret), _) => {
                (&node.children[..], Dependence::ByChoice)
            }
            (Kind::Call, _)
                if let Callee::BuiltIn(name, BuiltIn::Other) = self.program.callee(node) =>
            {
                (node.arguments(), dependence(name)?)
            }
            _ => return None,
        };
        let are_numbers = found.0.iter().all(|it| stripped(it).ty.number().is_some());
        let has_float = found.0.iter().any(|it| it.ty.float().is_some());
        (are_numbers && has_float && !self.program.is_constant(node)).then_some(found)
    }

    /// Gives the variable that has the node's value. An operation that does not `belong` is retraced
    /// on its own.
    fn step(&mut self, node: &'a Node, at: usize, retrace: &mut Retrace, belongs: bool) -> String {
        let node = stripped(node);
        let (Some((operands, how)), Some(number)) = (self.operation(node), node.ty.number()) else {
            self.lead_to_key(node);
            return self.leaf(node, at, retrace);
        };
        if !belongs || at + operands.len() > MOST_OPERANDS {
            self.follow(node, Key::own(node.id));
            return self.leaf(node, at, retrace);
        }
        // Under a promise, even a NaN or an infinity that leaves no trace in the result counts.
        let may_absorb = node.kind == Kind::Call || node.name == "/";
        let belongs = !(may_absorb && self.program.units[self.function.unit].is_finite());
        let edit = |(at, it)| {
            (
                stripped(it).range.clone(),
                self.step(it, at, retrace, belongs),
            )
        };
        let edits = (at..).zip(operands).map(edit).collect();
        let again = apply(&self.source.code, &node.range, edits);
        let action = if matches!(node.kind, Kind::Cast(_)) {
            Action::Conversion
        } else {
            Action::Arithmetic
        };
        let site = self.add_operation(node, action, &Vec::from_iter(operands), number);
        retrace.compute(at, &again, number, (operands.len(), how, site))
    }

    /// Has the floats that the leaf may take its value from keep their origins under its key.
    fn lead_to_key(&mut self, leaf: &'a Node) {
        let is_built_in = |it| {
            matches!(
                self.program.callee(it),
                Callee::BuiltIn(
                    _,
                    BuiltIn::Other
                        | BuiltIn::SecondResult
                        | BuiltIn::Collective
                        | BuiltIn::SubGroup
                )
            )
        };
        let mut whole = leaf;
        while let (
            Kind::Cast(Cast::Load) | Kind::Swizzle | Kind::Unnamed | Kind::Parentheses,
            [inner],
        ) = (&whole.kind, &whole.children[..])
        {
            whole = inner;
        }
        let sources = match &whole.kind {
            _ if leaf.loaded().and_then(Path::of).is_some() || self.program.is_constant(leaf) => {
                &[]
            }
            Kind::List => &whole.children[..],
            _ if whole.id != leaf.id => std::slice::from_ref(whole),
            Kind::Conditional => &leaf.children[1..],
            Kind::Binary if leaf.name == "," => &leaf.children[1..],
            Kind::Call if is_built_in(leaf) => leaf.arguments(),
            _ => &[],
        };
        let is_one = leaf.kind == Kind::Conditional
            && leaf.children[0].ty.number().is_none_or(|it| it.lanes == 1);
        let key = if is_one {
            Key::own(leaf.id)
        } else {
            Key::own(leaf.id).shared()
        };
        sources
            .iter()
            .filter(|_| leaf.ty.float().is_some())
            .for_each(|it| self.follow(it, key));
    }

    fn leaf(&mut self, node: &'a Node, at: usize, retrace: &mut Retrace) -> String {
        let Some((ty, number)) = self.spelled(node) else {
            return String::new();
        };
        let is_unchanged = self
            .plain_variable(node)
            .is_some_and(|it| !retrace.changed.contains(&it));
        let mut value = format!("(({ty})({}))", self.plain(node));
        if !is_unchanged && !self.program.is_constant(node) {
            value = format!("clwhy_leaf{}", node.id);
            _ = write!(retrace.declarations, "{ty} {value}; ");
            self.wrap(node, format!("({value} = ("), "))");
        }
        let lvalue = node
            .loaded()
            .or(node.modified())
            .filter(|it| Path::of(it).is_some());
        let callee = (node.kind == Kind::Call).then(|| self.program.callee(node));
        let key = match (lvalue, callee) {
            (Some(lvalue), _) => self.key_of(lvalue),
            (_, Some(Callee::Own(index))) => Key::own(self.program.functions[index].node.id),
            (_, Some(Callee::BuiltIn(_, BuiltIn::Vector(_)))) => Key::MEMORY,
            _ => Key::own(node.id),
        };
        let read = match (
            node.loaded().and_then(Path::of),
            callee,
            node.children.last(),
        ) {
            (Some(path), ..) => Some((&node.children[0], path.space())),
            (_, Some(Callee::BuiltIn(_, BuiltIn::Vector(_))), Some(last)) => {
                Some((node, last.as_written().ty.pointee_space()))
            }
            (_, Some(Callee::BuiltIn(_, BuiltIn::Image(_))), _) => {
                Some((node, Some(Space::Global)))
            }
            _ => None,
        };
        let (site, place) =
            match read.filter(|it| it.1 != Some(Space::Private) && number.scalar.is_float()) {
                Some((access, space)) => (
                    self.pass.add_site(self.index, access, Action::Read, None),
                    self.locate(access, space),
                ),
                None => (0, somewhere(None).to_owned()),
            };
        retrace.load(at, &value, number, (key, site, &place))
    }
}
