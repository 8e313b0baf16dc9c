//! Works out what is constant, and drops operations that undo each other.

use crate::graph::Graph;
use crate::ir::*;
use clwhy_launch::number::{NumberKind, Scalar};
use itertools::Itertools;

enum Folded {
    Constant(u64),
    Same(Value),
}

/// Whether anything has changed.
pub fn all(kernel: &mut Kernel) -> bool {
    let mut has_changed = false;
    for block in Graph::of(kernel).order {
        let mut body = std::mem::take(&mut kernel.blocks[block].body);
        body.retain(|&value| {
            update_operands(kernel, value);
            match fold(kernel, value) {
                Some(Folded::Same(other)) => kernel.replace(value, other),
                Some(Folded::Constant(bits)) => {
                    let constant = kernel.constant(kernel[value].ty, bits);
                    kernel.replace(value, constant);
                }
                None => return kernel[value].op != Op::Same,
            }
            has_changed = true;
            false
        });
        kernel.blocks[block].body = body;
        if let Exit::Branch(condition, [then, other]) = kernel.blocks[block].exit {
            let taken = match kernel.bits(kernel.current(condition)) {
                Some(0) => other,
                Some(_) => then,
                None if then == other => then,
                None => continue,
            };
            (kernel.blocks[block].exit, has_changed) = (Exit::Jump(taken), true);
        }
    }
    has_changed
}

pub fn update_operands(kernel: &mut Kernel, value: Value) {
    for index in 0..kernel[value].operands.len() {
        kernel[value].operands[index] = kernel.current(kernel[value].operands[index]);
    }
}

fn number(bits: u64, ty: Scalar) -> i128 {
    match ty.kind {
        NumberKind::Signed => sign_extended(bits, ty.bytes).into(),
        _ => truncated(bits, ty.bytes).into(),
    }
}

fn computed(operator: &str, a: i128, b: i128) -> Option<u64> {
    let result = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "&" | "&&" => a & b,
        "|" | "||" => a | b,
        "^" => a ^ b,
        "<<" => a << (b & 63),
        ">>" => a >> (b & 63),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        _ => return None,
    };
    Some(result as u64)
}

fn binary(kernel: &Kernel, operator: &str, ty: Scalar, [a, b]: [Value; 2]) -> Option<Folded> {
    let [left, right] = [a, b].map(|it| kernel.bits(it).map(|bits| number(bits, ty)));
    match (operator, left, right) {
        _ if ty.is_float() => None,
        (_, Some(left), Some(right)) => computed(operator, left, right).map(Folded::Constant),
        ("+" | "-" | "|" | "||" | "<<" | ">>", _, Some(0)) | ("*" | "&&", _, Some(1)) => {
            Some(Folded::Same(a))
        }
        ("+" | "|" | "||", Some(0), _) | ("*" | "&&", Some(1), _) => Some(Folded::Same(b)),
        ("*" | "&&", Some(0), _) | ("*" | "&&", _, Some(0)) => Some(Folded::Constant(0)),
        _ => None,
    }
}

/// The truth that was stored as this number.
fn stored_truth(kernel: &Kernel, number: Value) -> Option<Value> {
    match (&kernel[number].op, &kernel[number].operands[..]) {
        (Op::Select, &[truth, one, zero]) => {
            ([one, zero].map(|it| kernel.bits(it)) == [Some(1), Some(0)]).then_some(truth)
        }
        _ => None,
    }
}

/// Whether one serves for the other in C.
fn is_alike(a: Type, b: Type) -> bool {
    a.signed_as(NumberKind::Unsigned) == b.signed_as(NumberKind::Unsigned)
}

fn fold(kernel: &Kernel, value: Value) -> Option<Folded> {
    use Folded::*;
    let Instruction {
        op, ty, operands, ..
    } = &kernel[value];
    let inner = |operand: Value| (&kernel[operand].op, &kernel[operand].operands[..]);
    match (op, &operands[..]) {
        (Op::Phi(_), all) => {
            let mut others = all.iter().filter(|it| **it != value);
            let is_same = |a: Value, b: Value| {
                a == b || kernel.bits(a).is_some() && kernel.bits(a) == kernel.bits(b)
            };
            let first = *others.next()?;
            others.all(|it| is_same(first, *it)).then_some(Same(first))
        }
        (Op::Compare("!=", _), &[a, b])
            if kernel.bits(b) == Some(0)
                && let Some(truth) = stored_truth(kernel, a) =>
        {
            Some(Same(truth))
        }
        (Op::Compare(operator, ty), &[a, b]) => binary(kernel, operator, *ty, [a, b]),
        (Op::Binary(operator), &[a, b]) => binary(
            kernel,
            operator,
            ty.scalar().unwrap_or(Scalar::BYTE),
            [a, b],
        ),
        (Op::Unary("!"), &[a]) => Some(Constant((kernel.bits(a)? == 0).into())),
        (Op::Unary("~"), &[a]) => Some(Constant(!kernel.bits(a)?)),
        (Op::Select, &[condition, a, b]) => {
            Some(Same(if kernel.bits(condition)? == 0 { b } else { a }))
        }
        (Op::Convert(_) | Op::Reinterpret, &[a]) if is_alike(kernel[a].ty, *ty) => Some(Same(a)),
        (Op::Convert(from), &[a]) if !from.is_float() && ty.integer().is_some() => {
            Some(Constant(number(kernel.bits(a)?, *from) as u64))
        }
        (Op::Reinterpret, &[a]) => match inner(a) {
            (Op::Reinterpret, &[first]) => is_alike(kernel[first].ty, *ty).then_some(Same(first)),
            _ => ty.scalar().and(kernel.bits(a)).map(Constant),
        },
        (Op::Lane(lane), &[a]) => match inner(a) {
            (Op::Vector, lanes) => lanes.get(usize::from(*lane)).copied().map(Same),
            _ => None,
        },
        (Op::Vector, lanes) => {
            let source = |(index, lane): (u8, &Value)| match inner(*lane) {
                (Op::Lane(own), &[whole]) if *own == index => Some(whole),
                _ => None,
            };
            let whole = (0..).zip(lanes).map(source).all_equal_value().ok()??;
            is_alike(kernel[whole].ty, *ty).then_some(Same(whole))
        }
        (Op::Offset(stride), &[pointer, _]) => {
            (*stride == 0 || kernel.distance(value)? == 0).then_some(Same(pointer))
        }
        (Op::FromInteger, &[a]) => match inner(a) {
            (Op::ToInteger(_), &[pointer]) => Some(Same(pointer)),
            _ => (kernel.bits(a)? == 0).then_some(Constant(0)),
        },
        (Op::ToInteger(_), &[pointer]) => kernel.bits(pointer).map(Constant),
        (Op::Load(_), &[pointer]) => {
            let size = ty.scalar()?.bytes;
            let bytes = kernel
                .constant_bytes(pointer, size.into())?
                .iter()
                .take(size.into());
            Some(Constant(
                bytes.rev().fold(0, |high, low| high << 8 | u64::from(*low)),
            ))
        }
        _ => None,
    }
}
