//! The values of operators and calls.

use super::drift::Drift;
use super::terms::{TermId, ZERO};
use super::{GaveUp, Prover, Value};
use crate::instrument::source::path::addressed;
use crate::instrument::source::program::Callee;
use crate::instrument::source::read::{Cast, Kind, Node, Shape, Type};
use clwhy_launch::instrumented::Operation::{self, *};
use clwhy_launch::instrumented::{Space, WorkItemQuery};

impl<'a> Prover<'a> {
    pub(super) fn expression(&mut self, node: &'a Node) -> Result<Value, GaveUp> {
        let (operator, ty) = (&node.name[..], &*node.ty);
        if let Some(lvalue) = node.modified() {
            return self.modify(node, lvalue);
        }
        if let Some(lvalue) = addressed(node) {
            return Ok(self.locate(lvalue)?.address);
        }
        match (&node.kind, &node.children[..]) {
            (Kind::Cast(Cast::Load), [lvalue]) => return self.load(lvalue),
            (Kind::Call, _) => return self.call(node),
            (Kind::Binary, _) if matches!(operator, "&&" | "||") => {
                return self.choose(node, None, None);
            }
            _ => {}
        }
        let operands = self.visit_all(&node.children)?;
        self.claim_operands(node, &operands);
        Ok(match (&node.kind, &operands[..]) {
            (Kind::Integer, _) => {
                let number = operator.parse().ok().map(|it| self.terms.number(it));
                number.and_then(|it| self.terms.convert(it, ty)).into()
            }
            (Kind::Unevaluated, _) => {
                let size = self.sizes.bytes(node).and_then(|it| i64::try_from(it).ok());
                size.map(|it| self.terms.number(it)).into()
            }
            (Kind::Cast(Cast::Resize), &[Value::Integer(it)]) => self.terms.convert(it, ty).into(),
            (Kind::Cast(_), &[Value::Given(_)]) => Value::Unknown,
            (Kind::Parentheses | Kind::Cast(Cast::Reinterpret | Cast::ChangeSpace), &[it]) => it,
            (Kind::Unary { .. }, &[it]) if matches!(operator, "+" | "-") => {
                self.operate(operator, Value::Integer(ZERO), it, node)
            }
            (Kind::Binary, &[_, last]) if operator == "," => last,
            (Kind::Binary, &[a, b]) => self.operate(operator, a, b, node),
            _ => Value::Unknown,
        })
    }

    fn load(&mut self, lvalue: &'a Node) -> Result<Value, GaveUp> {
        let Some(id) = lvalue.referent() else {
            self.access(lvalue, false)?;
            return Ok(self
                .given_part(lvalue)
                .or_else(|| self.table_entry(lvalue))
                .into());
        };
        let variable = self.program.variable(id);
        let constant =
            variable.filter(|it| matches!(it.ty.space, Some(Space::Constant | Space::Global)));
        let start = constant.and_then(|it| it.children.first());
        // Its sizes are not measured, and another unit's would be misread.
        let is_literal = |it: &Node| it.referent().is_none() && it.kind != Kind::Unevaluated;
        match start.filter(|it| it.descendants().all(is_literal)) {
            Some(start) => self.visit(start),
            None => Ok(*self.state.variables.get(&id).unwrap_or(&Value::Unknown)),
        }
    }

    fn modify(&mut self, node: &'a Node, lvalue: &'a Node) -> Result<Value, GaveUp> {
        let operand = node.children.get(1);
        let amount = match operand {
            Some(operand) => self.visit(operand)?,
            None => Value::Integer(self.terms.number(1)),
        };
        let Some(id) = lvalue.referent() else {
            self.access(lvalue, true)?;
            self.claim_operands(node, &[Value::Unknown, amount]);
            return Ok(Value::Unknown);
        };
        let old = self.load(lvalue)?;
        let old = self.state.narrowed(old);
        self.claim_operands(node, &[old, amount]);
        // Without its `=`, or the second half of `++`.
        let operator = &node.name[..node.name.len() - 1];
        let new = match (operator, old, operand) {
            ("", ..) => amount,
            ("/" | "%", Value::Integer(old), Some(operand)) => {
                let converted = self.terms.convert(old, &operand.ty).into();
                self.operate(operator, converted, amount, lvalue)
            }
            _ => self.operate(operator, old, amount, lvalue),
        };
        let amount = match (operator, amount) {
            ("+" | "-", Value::Integer(count)) => {
                let bytes = if lvalue.ty.is_pointer() {
                    self.stride(lvalue)
                } else {
                    Some(1)
                };
                let step = bytes.and_then(|it| i64::try_from(it).ok());
                step.map(|it| {
                    self.terms
                        .with_number(Multiply, count, if operator == "-" { -it } else { it })
                })
            }
            _ => None,
        };
        self.drifts.push(Drift {
            variable: id,
            amount,
        });
        let new = self.set(id, new);
        Ok(match node.kind {
            Kind::Unary { is_postfix: true } => old,
            _ => new,
        })
    }

    /// `result` has the type of the result.
    fn operate(&mut self, operator: &str, left: Value, right: Value, result: &Node) -> Value {
        let ty = &*result.ty;
        let operation = match operator {
            "+" => Add,
            "-" => Subtract,
            "*" => Multiply,
            "/" => Divide,
            "%" => Remainder,
            "<<" => ShiftLeft,
            ">>" => ShiftRight,
            "&" => And,
            "|" | "^" => Mix,
            _ => return Value::Unknown,
        };
        match (left, right, ty.pointee()) {
            (Value::Integer(a), Value::Integer(mut b), None) => {
                if let ShiftLeft | ShiftRight = operation {
                    let mask = if ty.bytes() == Some(8) { 63 } else { 31 };
                    b = self.terms.with_number(And, b, mask);
                }
                let result = self.terms.apply(operation, a, b);
                self.terms.convert(result, ty).into()
            }
            (pointer @ Value::Pointer(..), count, Some(_))
            | (count, pointer @ Value::Pointer(..), Some(_)) => {
                self.moved(pointer, operation, count, self.stride(result))
            }
            _ => Value::Unknown,
        }
    }

    /// The pointer, with so many steps of this many bytes added or subtracted.
    pub(super) fn moved(
        &mut self,
        pointer: Value,
        operation: Operation,
        count: Value,
        bytes: Option<u64>,
    ) -> Value {
        let (Value::Pointer(object, offset), Value::Integer(count), Some(Ok(bytes))) =
            (pointer, count, bytes.map(i64::try_from))
        else {
            return Value::Unknown;
        };
        let distance = self.terms.with_number(Multiply, count, bytes);
        Value::Pointer(object, self.terms.apply(operation, offset, distance))
    }

    fn call(&mut self, call: &'a Node) -> Result<Value, GaveUp> {
        let arguments = self.visit_all(call.arguments())?;
        let (name, built_in) = match self.program.callee(call) {
            Callee::Own(index) => return self.enter(&self.program.functions[index], arguments),
            Callee::BuiltIn(name, built_in) => (name, built_in),
        };
        self.pass_pointer(call, built_in, &arguments);
        self.claim_operands(call, &arguments);
        let integers = arguments.iter().map(|it| match it {
            Value::Integer(term) => Some(*term),
            _ => None,
        });
        let integers: Option<Vec<_>> = integers.collect();
        let result = integers.and_then(|integers| self.built_in(name, &integers, &call.ty));
        let converted = result.and_then(|it| self.terms.convert(it, &call.ty));
        Ok(converted.into())
    }

    fn built_in(&mut self, name: &str, arguments: &[TermId], ty: &Type) -> Option<TermId> {
        let terms = &mut self.terms;
        Some(match (name, arguments) {
            ("min", &[a, b]) => terms.apply(Minimum, a, b),
            ("max", &[a, b]) => terms.apply(Maximum, a, b),
            ("clamp", &[value, least, most]) => {
                let raised = terms.apply(Maximum, value, least);
                terms.apply(Minimum, raised, most)
            }
            ("mul24" | "mad24", &[a, b, ref addend @ ..]) => {
                let signed = matches!(ty.shape, Shape::Integer { signed: true, .. });
                // A device may or may not ignore the upper bits.
                let [a, b] = [a, b].map(|whole| {
                    let cut = terms.apply(Convert { bits: 24, signed }, whole, ZERO);
                    terms.apply(Either, whole, cut)
                });
                let product = terms.apply(Multiply, a, b);
                terms.apply(Add, product, *addend.first().unwrap_or(&ZERO))
            }
            (_, &[axis]) => {
                let axis = terms.constant(axis).filter(|it| (0..3).contains(it))?;
                terms.leaf(Operation::Query(query(name)?, axis as u8))
            }
            _ => return None,
        })
    }
}

fn query(name: &str) -> Option<WorkItemQuery> {
    Some(match name {
        "get_global_id" => WorkItemQuery::GlobalId,
        "get_local_id" => WorkItemQuery::LocalId,
        "get_group_id" => WorkItemQuery::GroupId,
        "get_global_size" => WorkItemQuery::GlobalSize,
        "get_local_size" => WorkItemQuery::LocalSize,
        "get_num_groups" => WorkItemQuery::Groups,
        _ => return None,
    })
}
