//! Tests each float where it is assigned, passed, returned or stored, and hands its origin on.

use super::Writer;
use super::keys::Key;
use super::places::somewhere;
use super::retrace::{Retrace, stripped};
use crate::instrument::source::arithmetic::Dependence;
use crate::instrument::source::path::Path;
use crate::instrument::source::program::Callee;
use crate::instrument::source::read::{Kind, Node, Type};
use clwhy_launch::instrumented::{Action, Region, Space};
use clwhy_launch::number::{NumberKind, NumberType, Scalar};

/// Of a struct that is read or written whole.
const MOST_MEMBERS: usize = 32;
/// The least float that rounds to an infinite `half`.
const HALF_OVERFLOW: u32 = 65520;

/// The floats of a struct that is in the variable, each with its key.
fn members<'t>(
    variable: &'t str,
    ty: &'t Type,
) -> impl Iterator<Item = (String, NumberType, Key)> + 't {
    let all = ty
        .numbers()
        .filter(|it| !it.0.is_empty())
        .take(MOST_MEMBERS);
    all.filter(|it| it.1.scalar.is_float())
        .map(move |(selector, number)| {
            let name = selector
                .rsplit('.')
                .next()
                .and_then(|it| it.split('[').next());
            (
                format!("{variable}{selector}"),
                number,
                Key::member(name.unwrap_or_default()),
            )
        })
}

impl<'a> Writer<'a, '_> {
    /// It comes before any of the function's text is made.
    pub(super) fn follow_floats(&mut self) {
        let (program, function) = (self.program, self.function);
        if function.is_kernel && !program.called_kernels.contains(&self.index) {
            (0..)
                .zip(function.node.parameters())
                .for_each(|(index, it)| self.follow_argument(index, it));
        }
        let is_finite = program.units[function.unit].is_finite();
        for node in function.body.rewritable() {
            match (&node.kind, &node.children[..]) {
                (Kind::Variable { .. }, [value])
                    if node.ty.space == Some(Space::Private)
                        && !(node.ty.is_const && program.is_constant(value)) =>
                {
                    self.follow(value, self.key_of_variable(node.id))
                }
                (Kind::List, values) if node.ty.number().is_none() => {
                    values.iter().for_each(|it| self.follow(it, Key::MEMORY))
                }
                (Kind::Return, [value]) => self.follow(value, Key::own(function.node.id)),
                (Kind::Call, [_, arguments @ ..])
                    if let Callee::Own(index) = program.callee(node) =>
                {
                    for (parameter, value) in
                        program.functions[index].node.parameters().zip(arguments)
                    {
                        self.follow(value, self.key_of_variable(parameter.id));
                    }
                }
                // Comparisons, and functions such as `isnan`.
                (Kind::Binary | Kind::Call, operands)
                    if is_finite && node.ty.number().is_some_and(|it| !it.scalar.is_float()) =>
                {
                    let is_checked =
                        crate::instrument::source::arithmetic::demand(program, node).is_some();
                    operands
                        .iter()
                        .filter(|_| !is_checked)
                        .for_each(|it| self.follow(it, Key::own(node.id)));
                }
                _ => {}
            }
        }
    }

    fn follow_argument(&mut self, index: u32, parameter: &'a Node) {
        let place = format!("CLWHY_WHOLE({})", Region::Argument(index).number());
        let whole = parameter.ty.float().map(|it| {
            (
                parameter.name.clone(),
                it,
                self.key_of_variable(parameter.id),
            )
        });
        let floats = whole
            .into_iter()
            .chain(members(&parameter.name, &parameter.ty));
        let taken = self.take_in(
            floats.filter(|_| !parameter.name.is_empty()).collect(),
            parameter,
            &place,
        );
        self.body.declarations += &taken;
    }

    /// Statements that keep the origins of floats which have just come from this place.
    fn take_in(
        &mut self,
        floats: Vec<(String, NumberType, Key)>,
        source: &Node,
        place: &str,
    ) -> String {
        let site = (!floats.is_empty())
            .then(|| self.pass.add_site(self.index, source, Action::Read, None));
        let take = |(value, number, key): (String, _, Key)| {
            let mut retrace = Retrace::default();
            retrace.load(0, &value, number, (key, site.unwrap_or_default(), place));
            retrace.if_odd(&value, number, &key.store(0, somewhere(None)))
        };
        floats.into_iter().map(take).collect()
    }

    /// Has the origin of the node's value kept under this key, if it is a float that is not finite.
    pub(super) fn follow(&mut self, node: &'a Node, key: Key) {
        let written = stripped(node);
        // Braces are no expression.
        if written.kind == Kind::List && written.ty.number().is_some() {
            return written
                .children
                .iter()
                .for_each(|it| self.follow(it, key.shared()));
        }
        let unsigned = if written.is_unary("-") {
            &written.children[0]
        } else {
            written
        };
        let is_float =
            node.ty.float().and(written.ty.float()).is_some() && !written.range.is_empty();
        let Some((ty, number)) = self
            .spelled(node)
            .filter(|_| is_float && unsigned.name != "FloatingLiteral")
        else {
            return;
        };
        let (name, mut retrace) = (format!("clwhy_number{}", written.id), Retrace::default());
        self.retrace(node, 0, &mut retrace);
        self.retrace_narrowing(node, (&name, number), &mut retrace);
        let mut test = retrace.if_odd(&name, number, &key.store(0, somewhere(None)));
        // A start value only has to replace an earlier origin.
        if self.program.is_constant(node) && !key.is_shared() {
            test = format!("if (clwhy->has_origins) {{ {test}}} CLWHY_JOIN ");
        }
        let before = format!("({{ {}{ty} {name} = (", retrace.declarations);
        self.wrap(written, before, format!("); {test}{name}; }})"));
    }

    /// Statements for a struct that has been read whole into the variable.
    pub(super) fn follow_read(&mut self, lvalue: &'a Node, variable: &str) -> String {
        let space = Path::of(lvalue).and_then(|it| it.space());
        let floats: Vec<_> = members(variable, &lvalue.ty).collect();
        if floats.is_empty() || !self.pass.checks.values || space == Some(Space::Private) {
            return String::new();
        }
        let place = self.locate(lvalue, space);
        self.take_in(floats, lvalue, &place)
    }

    /// For an assignment that leaves its value in `new`, and for a compound one the earlier value in
    /// `old`. Gives declarations, and the statements that follow the store.
    pub(super) fn follow_write(
        &mut self,
        node: &'a Node,
        [old, new]: [&str; 2],
    ) -> Option<(String, String)> {
        let [lvalue, operand] = &node.children[..] else {
            return None;
        };
        let space = Path::of(lvalue)
            .filter(|_| self.pass.checks.values)?
            .space();
        let floats: Vec<_> = members(new, &lvalue.ty)
            .filter(|_| space != Some(Space::Private))
            .collect();
        let number = lvalue
            .ty
            .float()
            .filter(|_| stripped(operand).ty.number().is_some());
        if floats.is_empty() && number.is_none() {
            return None;
        }
        let mut target = (0, somewhere(None).to_owned());
        if space != Some(Space::Private) {
            target = (
                self.pass.add_site(self.index, lvalue, Action::Write, None),
                self.locate(lvalue, space),
            );
        }
        let Some(number) = number else {
            let store = |(value, number, key): (String, _, Key)| {
                Retrace::recall(&value, number, key).if_odd(
                    &value,
                    number,
                    &key.store(target.0, &target.1),
                )
            };
            return Some((String::new(), floats.into_iter().map(store).collect()));
        };
        let (key, mut retrace) = (self.key_of(lvalue), Retrace::default());
        retrace.note_changes(node);
        if node.name == "=" {
            self.retrace(operand, 0, &mut retrace);
            self.retrace_narrowing(operand, (new, number), &mut retrace);
        } else {
            retrace.load(0, old, number, (key, target.0, &target.1));
            self.retrace(operand, 1, &mut retrace);
            let site = self.add_operation(node, Action::Arithmetic, &[lvalue, operand], number);
            retrace.compute(0, new, number, (2, Dependence::ByLane, site));
        }
        let test = retrace.if_odd(new, number, &key.store(target.0, &target.1));
        Some((retrace.declarations, test))
    }

    /// For a built-in function that stores its argument of this index. Gives an expression and a comma,
    /// which follow the binding of the arguments.
    pub(super) fn follow_stored(
        &mut self,
        call: &'a Node,
        index: usize,
        space: Option<Space>,
    ) -> Option<String> {
        let argument = call
            .arguments()
            .get(index)
            .filter(|_| self.pass.checks.values)?
            .as_written();
        let (number, key) = (argument.ty.float()?, Key::own(call.id));
        let (value, name) = (
            format!("clwhy_given{}", argument.id),
            &call.children[0].core().name,
        );
        self.follow(argument, key);
        let (site, place) = (
            self.pass.add_site(self.index, call, Action::Write, None),
            self.locate(call, space),
        );
        let (store, mut retrace) = (
            Key::MEMORY.store(site, &place),
            Retrace::recall(&value, number, key),
        );
        let test = if name.contains("_half") && (name.ends_with("_rte") || !name.contains("_rt")) {
            let half = number.with(Scalar::new(NumberKind::Float, 2));
            let site = self.add_operation(call, Action::Conversion, &[argument], half);
            let rounded =
                format!("(fabs({value}) >= {HALF_OVERFLOW} ? {value} * INFINITY : {value})");
            retrace.compute(0, &rounded, number, (1, Dependence::ByChoice, site));
            format!(
                "{} clwhy_rounded = {rounded}; {}",
                super::splice::type_of(&value),
                retrace.if_odd("clwhy_rounded", number, &store)
            )
        } else if name.contains("image") {
            // Most formats clamp an infinity.
            retrace.if_odd(
                &value,
                number,
                &format!("if (origins->stack[0].tag & CLWHY_IS_NAN) {store}"),
            )
        } else {
            retrace.if_odd(&value, number, &store)
        };
        Some(format!("({{ {test}(void)0; }}), "))
    }
}
