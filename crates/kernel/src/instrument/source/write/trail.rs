//! Has one work-item note each of its assignments and branches.

use super::Writer;
use super::places::somewhere;
use super::spans::{flag, holder};
use super::splice::type_of;
use crate::instrument::source::path::Path;
use crate::instrument::source::read::{Id, Kind, Node, Shape, Type};
use clwhy_launch::instrumented::{Action, CheckSite, Space, Step, StepKind};
use clwhy_launch::number::{NumberKind, NumberType, Scalar};

/// Of a struct or an array.
const MOST_PARTS: usize = 16;
const TRUTH: Scalar = Scalar::new(NumberKind::Signed, 4);

/// The numbers to show of a value of this type, each after what selects it.
fn parts(ty: &Type) -> Vec<(String, NumberType)> {
    let all: Vec<_> = ty.numbers().take(MOST_PARTS).collect();
    if ty.shape == Shape::Bool {
        vec![(String::new(), TRUTH.into())]
    } else {
        all
    }
}

impl<'a> Writer<'a, '_> {
    /// A statement. The step is at `node`, and is shown as `text`.
    fn add_step(
        &mut self,
        node: &Node,
        text: String,
        kind: StepKind,
        (value, number): (&str, NumberType),
        place: &str,
    ) -> String {
        let start = self.pass.steps.last().map_or(0, Step::end);
        let site = CheckSite {
            text,
            ..self.pass.site(self.index, node, Action::Write, None)
        };
        self.pass.steps.push(Step {
            site,
            kind,
            value: number,
            start,
        });
        format!(
            " CLWHY_STEP({}, {start}, {number}, ({value}), {place}) ",
            self.is_busy()
        )
    }

    fn add_steps(
        &mut self,
        node: &Node,
        text: &str,
        kind: StepKind,
        (value, ty): (&str, &Type),
        place: &str,
    ) -> String {
        let step = |(selector, number)| {
            self.add_step(
                node,
                format!("{text}{selector}"),
                kind,
                (&format!("{value}{selector}"), number),
                place,
            )
        };
        parts(ty).into_iter().map(step).collect()
    }

    fn step_of_pointer(&mut self, node: &Node, id: Id) -> Option<String> {
        let variable = self
            .program
            .variable(id)
            .filter(|it| self.program.is_tracked(id) && !it.ty.is_reference)?;
        let (name, pointee) = (&variable.name, variable.ty.pointee()?);
        let is_measured = self.program.units[self.function.unit]
            .sizes
            .element_of_parameter(variable)
            .is_some();
        let element = if is_measured {
            format!("sizeof *{name}")
        } else {
            "1".into()
        };
        let place = format!(
            "clwhy_place({}, CLWHY_AT({name}), {element}, {})",
            holder(id),
            flag(pointee.space)
        );
        Some(self.add_step(
            node,
            name.clone(),
            StepKind::Pointer,
            ("0", TRUTH.into()),
            &place,
        ))
    }

    /// Statements that follow the declaration of a variable or a parameter.
    pub(super) fn step_of_declaration(&mut self, declaration: &'a Node) -> String {
        let is_private =
            declaration.ty.space == Some(Space::Private) && !declaration.name.is_empty();
        let has_value = declaration.kind == Kind::Parameter
            || declaration.is_variable() && !declaration.children.is_empty();
        if !(self.pass.checks.trail && is_private && has_value) {
            return String::new();
        }
        let name = &declaration.name;
        (self.step_of_pointer(declaration, declaration.id)).unwrap_or_else(|| {
            self.add_steps(
                declaration,
                name,
                StepKind::Number,
                (name, &declaration.ty),
                somewhere(None),
            )
        })
    }

    /// Statements for an assignment that has left its value in `new`.
    pub(super) fn step_of_write(&mut self, lvalue: &'a Node, new: &str) -> Option<String> {
        let space = Path::of(lvalue)
            .filter(|_| self.pass.checks.trail && !parts(&lvalue.ty).is_empty())?
            .space();
        let (text, place) = (
            self.pass.quote(self.index, lvalue),
            self.locate(lvalue, space),
        );
        Some(self.add_steps(lvalue, &text, StepKind::Number, (new, &lvalue.ty), &place))
    }

    /// Has the statements, which `write` makes from a variable's name, follow the node's evaluation.
    fn step_after(&mut self, node: &'a Node, write: impl FnOnce(&mut Self, &str) -> String) {
        let name = format!("clwhy_noted{}", node.id);
        let ty = self
            .spelled(node)
            .map_or_else(|| type_of(self.plain(node)), |it| it.0);
        let steps = write(self, &name);
        if !steps.is_empty() {
            self.wrap(
                node,
                format!("({{ {ty} {name} = ("),
                format!(");{steps}{name}; }})"),
            );
        }
    }

    /// For all but assignments of numbers and declarations in blocks. It comes before any of the
    /// function's text is made.
    pub(super) fn leave_trail(&mut self) {
        let (function, nowhere) = (self.function, somewhere(None));
        for parameter in function.node.parameters() {
            let steps = self.step_of_declaration(parameter);
            self.body.declarations += &steps;
        }
        for node in function.body.rewritable() {
            if let Some(condition) = node.condition().filter(|it| !self.program.is_constant(it)) {
                let (text, number) = (
                    self.pass.quote(self.index, condition.as_written().bare()),
                    condition.ty.number(),
                );
                self.step_after(condition, |this, name| match number {
                    Some(number) if node.kind == Kind::Switch || number.lanes > 1 => {
                        this.add_step(condition, text, StepKind::Switch, (name, number), nowhere)
                    }
                    _ => this.add_step(
                        condition,
                        text,
                        StepKind::Condition,
                        (&format!("!!{name}"), TRUTH.into()),
                        nowhere,
                    ),
                });
            }
            match (&node.kind, &node.children[..]) {
                (Kind::Return, [value]) if !self.plain(value).starts_with('{') => {
                    self.step_after(value, |this, name| {
                        this.add_steps(value, "", StepKind::Return, (name, &value.ty), nowhere)
                    })
                }
                (Kind::For, [start, ..]) => {
                    for variable in start
                        .children
                        .iter()
                        .filter(|it| it.is_variable() && it.ty.number().is_some())
                    {
                        let Some(value) =
                            variable.children.first().filter(|it| it.kind != Kind::List)
                        else {
                            continue;
                        };
                        self.step_after(value, |this, name| {
                            this.add_steps(
                                variable,
                                &variable.name,
                                StepKind::Number,
                                (name, &variable.ty),
                                nowhere,
                            )
                        });
                    }
                }
                _ if let Some(id) = node
                    .modified()
                    .and_then(Node::referent)
                    .filter(|_| node.ty.is_pointer()) =>
                {
                    self.step_after(node, |this, _| {
                        this.step_of_pointer(node, id).unwrap_or_default()
                    })
                }
                _ => {}
            }
        }
    }
}
