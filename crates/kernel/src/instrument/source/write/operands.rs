//! Checks that an operation's operands are ones that it takes.

use super::Writer;
use super::retrace::{Retrace, stripped, typed};
use crate::instrument::source::arithmetic::{Demand, demand, narrow_limits};
use crate::instrument::source::read::{Kind, Node};
use clwhy_launch::instrumented::Action;
use clwhy_launch::number::{NumberKind, NumberType, Scalar};

/// A test of whether `a` and `b` overflow a `result`. It has no overflow of its own.
fn overflows(operator: char, [a, b]: [&str; 2], number: NumberType, result: NumberType) -> String {
    let unsigned = number.with(Scalar::new(NumberKind::Unsigned, number.scalar.bytes));
    let wrapped = format!("as_{number}(as_{unsigned}({a}) {operator} as_{unsigned}({b}))");
    let (low, high) = narrow_limits(result);
    match operator {
        _ if result.lanes == 1 && result.scalar.bytes < 8 => {
            format!(
                "((ulong)(long){a} {operator} (ulong)(long){b}) + {}ul > {}ul",
                -low,
                high - low
            )
        }
        '+' => format!("(({a} ^ {wrapped}) & ({b} ^ {wrapped})) < 0"),
        '-' => format!("(({a} ^ {b}) & ({a} ^ {wrapped})) < 0"),
        _ => format!(
            "mul_hi({a}, {b}) != {wrapped} >> {}",
            8 * number.scalar.bytes - 1
        ),
    }
}

/// A test that is true of a NaN too.
fn is_outside(value: &str, from: NumberType, to: NumberType, rounding: &str) -> String {
    if !from.scalar.is_float() {
        let ((low, high), lane) = (narrow_limits(to), NumberType::from(from.scalar));
        return format!("({value} < ({lane}){low}) | ({value} > ({lane}){high})");
    }
    let single = from.with(Scalar::new(NumberKind::Float, 4));
    let value = match from.scalar.bytes {
        2 => format!("convert_{single}({value})"),
        _ => value.to_owned(),
    };
    let (low, high) = to.scalar.limits();
    format!(
        "!(({rounding}({value}) >= {low}.0f) & ({rounding}({value}) < {}.0f))",
        high + 1
    )
}

/// The test of one operation.
struct Test<'t> {
    site: usize,
    /// It is true, for a vector in each lane, where the operands are wrong.
    is_wrong: String,
    operands: &'t [&'t str],
    number: NumberType,
    /// What comes first where it is true.
    first: String,
}

impl<'a> Writer<'a, '_> {
    /// Statements, which leave the outcome in `clwhy_wrong`.
    fn apply_test(&mut self, node: &Node, test: Test) -> String {
        let Test {
            site,
            is_wrong,
            number,
            first,
            ..
        } = test;
        self.pass.provable.insert(node.id, site as u32);
        let (truth, is_busy) = (
            number.with(Scalar::new(NumberKind::Signed, 4)),
            self.is_busy(),
        );
        let any = if truth.lanes > 1 { "any" } else { "" };
        let hand = |(index, it)| format!("CLWHY_HAND({index}, {it}); ");
        let handed: String = test.operands.iter().enumerate().map(hand).collect();
        let (count, operands) = (test.operands.len(), typed(test.operands[0], number));
        format!(
            "__typeof__({is_wrong}) clwhy_wrong = 0; if (!CLWHY_PROVED({site})) clwhy_wrong = {is_wrong}; \
             if (clwhy_pursues(clwhy, {any}(clwhy_wrong) && {is_busy}, true)) {{ CLWHY_OPEN {first}{handed}CLWHY_HAND(2, clwhy_wrong); \
             clwhy_wrong_operands(origins, {site}, {}, {operands}, {count}); clwhy->has_miscounted = true; }} CLWHY_JOIN ",
            typed("clwhy_wrong", truth)
        )
    }

    /// For an operator on integers. Gives the type of its operands, and statements that test them in
    /// `clwhy_left` and `clwhy_right` and then leave no division that could trap.
    pub(super) fn check_operator(&mut self, node: &'a Node) -> Option<(NumberType, String)> {
        let (demand, result) = (
            self.pass
                .checks
                .values
                .then(|| demand(self.program, node))??,
            node.ty.number()?,
        );
        let operands = ["clwhy_left", "clwhy_right"];
        let (action, number, is_wrong, mend) = match demand {
            Demand::NoOverflow(operator, number) => (
                Action::Arithmetic,
                number,
                overflows(operator, operands, number, result),
                String::new(),
            ),
            Demand::Divisible(number) => {
                let mut is_wrong = format!("(clwhy_right == ({number})0)");
                if number.scalar.kind == NumberKind::Signed {
                    let least = format!(
                        "({number})({})(-{}l - 1)",
                        NumberType::from(number.scalar),
                        number.scalar.limits().1
                    );
                    is_wrong +=
                        &format!(" | ((clwhy_right == ({number})-1) & (clwhy_left == {least}))");
                }
                (
                    Action::Division,
                    number,
                    is_wrong,
                    format!("clwhy_right = clwhy_wrong ? ({number})1 : clwhy_right; "),
                )
            }
            _ => return None,
        };
        let site = self.add_operation(node, action, &Vec::from_iter(&node.children), result);
        let test = Test {
            site,
            is_wrong,
            operands: &operands,
            number,
            first: String::new(),
        };
        Some((number, self.apply_test(node, test) + &mend))
    }

    /// For one that assigns nothing.
    pub(super) fn operator(&mut self, node: &'a Node) -> Option<String> {
        let (number, test) = self.check_operator(node)?;
        let mut operands: Vec<_> = node.children.iter().map(|it| self.text(it)).collect();
        let (right, left) = (operands.pop()?, operands.pop().unwrap_or("0".into()));
        let (id, operator) = (node.id, &node.name);
        Some(format!(
            "({{ {number} clwhy_first{id} = ({left}), clwhy_second{id} = ({right}), clwhy_left = clwhy_first{id}, \
             clwhy_right = clwhy_second{id}; {test}clwhy_left {operator} clwhy_right; }})"
        ))
    }

    /// For a conversion or a call. It comes before any of the function's text is made.
    pub(super) fn check_operands(&mut self, node: &'a Node) {
        _ = match demand(self.program, node) {
            Some(Demand::Fits(operand, to, rounding)) => {
                self.check_conversion(node, operand, to, rounding)
            }
            Some(Demand::Narrow(operands, number)) => self.check_call(node, operands, |[a, b]| {
                let low = if number.scalar.kind == NumberKind::Signed {
                    -1 << 23
                } else {
                    0
                };
                let unsigned = number.with(Scalar::new(NumberKind::Unsigned, 4));
                format!(
                    "((as_{unsigned}({a}) + {0}u) | (as_{unsigned}({b}) + {0}u)) >= 0x1000000u",
                    -low
                )
            }),
            Some(Demand::Ordered(ends)) => {
                self.check_call(node, ends, |[low, high]| format!("{low} > {high}"))
            }
            _ => None,
        };
    }

    fn check_conversion(
        &mut self,
        node: &'a Node,
        operand: &'a Node,
        to: NumberType,
        rounding: &str,
    ) -> Option<()> {
        let ((ty, number), written) = (self.spelled(operand)?, stripped(operand));
        let (name, site) = (
            format!("clwhy_converted{}", node.id),
            self.add_operation(node, Action::Conversion, &[operand], to),
        );
        let mut retrace = Retrace::default();
        if number.scalar.is_float() {
            self.retrace(operand, 0, &mut retrace);
            retrace.steps += &format!("clwhy_convert(origins, {site}); ");
        }
        let is_wrong = is_outside(&name, number, to, rounding);
        let test = self.apply_test(
            node,
            Test {
                site,
                is_wrong,
                operands: &[&name],
                number,
                first: retrace.steps,
            },
        );
        self.wrap(
            written,
            format!("({{ {}{ty} {name} = (", retrace.declarations),
            format!("); {test}{name}; }})"),
        );
        Some(())
    }

    fn check_call(
        &mut self,
        call: &'a Node,
        operands: [&'a Node; 2],
        is_wrong: impl Fn([&str; 2]) -> String,
    ) -> Option<()> {
        let (result, number) = (
            call.ty.number().filter(|_| call.kind == Kind::Call)?,
            operands[0].ty.number()?,
        );
        let names = operands.map(|it| format!("clwhy_limited{}", it.id));
        let ([a, b], site) = (
            names.each_ref().map(String::as_str),
            self.add_operation(call, Action::Limited, &operands, result),
        );
        let test = Test {
            site,
            is_wrong: is_wrong([a, b]),
            operands: &[a, b],
            number,
            first: String::new(),
        };
        let (test, id) = (self.apply_test(call, test), call.id);
        self.wrap(operands[0], format!("({a} = ("), "))");
        self.wrap(operands[1], format!("({b} = ("), "))");
        self.wrap(
            call,
            format!("({{ {number} {a}, {b}; {result} clwhy_called{id} = ("),
            format!("); {test}clwhy_called{id}; }})"),
        );
        Some(())
    }
}
