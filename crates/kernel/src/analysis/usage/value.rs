//! The values of a traced work-item, and arithmetic on them.

use crate::analysis::ir::Scalar;
use std::cmp::Ordering;

/// A read of the argument that is being traced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Read {
    pub bytes: Option<(u64, u64)>,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    /// The argument that is being traced.
    Subject,
    Private(usize),
    Elsewhere,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Unknown,
    Undefined,
    /// Unknown, but fixed in the source and not zero.
    Constant,
    Bits(u64),
    Pointer(Base, Option<i64>),
    /// Depends on what the argument held before the launch: the lowest and the highest such read.
    Input([Read; 2]),
}

impl Value {
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn reads(self) -> Vec<Read> {
        match self {
            Self::Input([lowest, highest]) if lowest == highest => vec![lowest],
            Self::Input(both) => both.into(),
            _ => Vec::new(),
        }
    }

    pub fn known(bits: Option<u64>) -> Self {
        bits.map_or(Self::Unknown, Self::Bits)
    }

    /// A result that depends on all of these.
    pub fn derived(values: &[Self]) -> Self {
        let inputs = values.iter().filter_map(|value| match value {
            Self::Input(reads) => Some(*reads),
            _ => None,
        });
        let lowest = inputs.clone().flatten().min_by_key(|it| it.bytes);
        let ends = lowest.zip(inputs.flatten().max_by_key(|it| it.bytes));
        ends.map_or(Self::Unknown, |ends| Self::Input(ends.into()))
    }
}

pub fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

pub fn truncated(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width)
}

pub fn arithmetic(opcode: &str, width: u32, a: u64, b: u64) -> Option<u64> {
    let shift = (b < width.into()).then_some(b);
    let result = match opcode {
        "add" => a.wrapping_add(b),
        "sub" => a.wrapping_sub(b),
        "mul" => a.wrapping_mul(b),
        "udiv" => a.checked_div(b)?,
        "urem" => a.checked_rem(b)?,
        "sdiv" => signed(a, width).checked_div(signed(b, width))? as u64,
        "srem" => signed(a, width).checked_rem(signed(b, width))? as u64,
        "shl" => a << shift?,
        "lshr" => a >> shift?,
        "ashr" => (signed(a, width) >> shift?) as u64,
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        _ => return None,
    };
    Some(truncated(result, width))
}

pub fn compare(predicate: &str, scalar: Scalar, a: Value, b: Value) -> Option<bool> {
    use Value::{Bits, Pointer};
    let single = |bits: u64| f32::from_bits(bits as u32);
    let order = match (scalar, a, b) {
        (Scalar::Pointer, Pointer(p, a), Pointer(q, b)) if p == q && p != Base::Elsewhere => {
            a?.cmp(&b?)
        }
        (Scalar::Pointer, Pointer(..), Bits(0)) => Ordering::Greater,
        (Scalar::Pointer, Bits(0), Pointer(..)) => Ordering::Less,
        (Scalar::Integer(width), Bits(a), Bits(b)) if predicate.starts_with('s') => {
            signed(a, width).cmp(&signed(b, width))
        }
        (Scalar::Integer(_) | Scalar::Pointer, Bits(a), Bits(b)) => a.cmp(&b),
        (Scalar::Float(32), Bits(a), Bits(b)) => single(a).partial_cmp(&single(b))?,
        (Scalar::Float(64), Bits(a), Bits(b)) => {
            f64::from_bits(a).partial_cmp(&f64::from_bits(b))?
        }
        _ => return None,
    };
    Some(match predicate.get(predicate.len().checked_sub(2)?..)? {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => return None,
    })
}

pub fn cast(opcode: &str, from: Scalar, to: Scalar, value: Value) -> Value {
    use {Scalar::*, Value::Bits};
    match (opcode, from, to, value) {
        (.., Bits(0) | Value::Input(_)) | (_, Pointer, Pointer, _) => value,
        ("sext", Integer(from), Integer(to), Bits(bits)) => {
            Bits(truncated(signed(bits, from) as u64, to))
        }
        ("trunc" | "zext", _, Integer(to), Bits(bits)) => Bits(truncated(bits, to)),
        ("fpext", Float(32), _, Bits(bits)) => {
            Bits(f64::from(f32::from_bits(bits as u32)).to_bits())
        }
        _ => Value::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn arithmetic_in_a_width_agrees_with_the_native_type(a: i32, b in prop_oneof![-40..40, any::<i32>()]) {
            let bits = |number: i32| u64::from(number as u32);
            let of = |opcode| arithmetic(opcode, 32, bits(a), bits(b));
            prop_assert_eq!(of("mul"), Some(bits(a.wrapping_mul(b))));
            prop_assert_eq!(of("sub"), Some(bits(a.wrapping_sub(b))));
            prop_assert_eq!(of("sdiv"), (b != 0).then(|| bits(a.wrapping_div(b))));
            prop_assert_eq!(of("ashr"), a.checked_shr(b as u32).map(bits));
            let less = |predicate| compare(predicate, Scalar::Integer(32), Value::Bits(bits(a)), Value::Bits(bits(b)));
            prop_assert_eq!((less("slt"), less("ult")), (Some(a < b), Some((a as u32) < b as u32)));
        }
    }
}
