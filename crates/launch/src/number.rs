//! The numbers of OpenCL C: their types, and their values.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum NumberKind {
    Float,
    Signed,
    Unsigned,
}

/// The type of a scalar, or of one lane of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scalar {
    pub kind: NumberKind,
    pub bytes: u8,
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NumberType {
    pub scalar: Scalar,
    pub lanes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Number {
    pub scalar: Scalar,
    pub bits: u64,
}

const NAMES: [(&str, NumberKind, u8); 11] = {
    use NumberKind::*;
    [
        ("char", Signed, 1),
        ("uchar", Unsigned, 1),
        ("short", Signed, 2),
        ("ushort", Unsigned, 2),
        ("int", Signed, 4),
        ("uint", Unsigned, 4),
        ("long", Signed, 8),
        ("ulong", Unsigned, 8),
        ("half", Float, 2),
        ("float", Float, 4),
        ("double", Float, 8),
    ]
};

impl Scalar {
    pub const BYTE: Self = Self::new(NumberKind::Unsigned, 1);

    pub const fn new(kind: NumberKind, bytes: u8) -> Self {
        Self { kind, bytes }
    }

    /// None for a size that no such type has.
    pub fn name(self) -> Option<&'static str> {
        let named = NAMES.iter().find(|it| Self::new(it.1, it.2) == self);
        named.map(|it| it.0)
    }

    pub fn is_float(self) -> bool {
        self.kind == NumberKind::Float
    }

    /// Of an integer: the least and the greatest.
    pub fn limits(self) -> (i128, i128) {
        let count = 1i128 << (8 * self.bytes.clamp(1, 8));
        match self.kind {
            NumberKind::Unsigned => (0, count - 1),
            _ => (-count / 2, count / 2 - 1),
        }
    }

    /// The one that these bytes begin with.
    pub fn read(self, bytes: &[u8]) -> Option<Number> {
        let (mut word, size) = ([0; 8], self.bytes.into());
        word.get_mut(..size)?.copy_from_slice(bytes.get(..size)?);
        let bits = u64::from_le_bytes(word);
        Some(Number { scalar: self, bits })
    }
}

impl NumberType {
    /// For a name such as `float4` or `atomic_int`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim_start_matches("atomic_");
        let base = name.trim_end_matches(|it: char| it.is_ascii_digit());
        let &(_, kind, bytes) = NAMES.iter().find(|it| it.0 == base)?;
        let lanes = match &name[base.len()..] {
            "" => 1,
            digits @ ("2" | "3" | "4" | "8" | "16") => digits.parse().ok()?,
            _ => return None,
        };
        Some(Self {
            scalar: Scalar::new(kind, bytes),
            lanes,
        })
    }

    /// Three lanes take the room of four.
    pub fn size(self) -> u64 {
        u64::from(self.scalar.bytes) * u64::from(self.lanes).next_power_of_two()
    }

    pub fn with(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// `1.5`, or `(1, 2, 3)`.
    pub fn show(self, bytes: &[u8]) -> String {
        let lanes = bytes
            .chunks(self.scalar.bytes.max(1).into())
            .take(self.lanes.into());
        let lanes: Vec<_> = lanes
            .filter_map(|it| Some(self.scalar.read(it)?.to_string()))
            .collect();
        match &lanes[..] {
            [only] => only.clone(),
            all => format!("({})", all.join(", ")),
        }
    }
}

impl From<Scalar> for NumberType {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }
}

impl Display for NumberType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.scalar.name().unwrap_or("?"))?;
        match self.lanes {
            1 => Ok(()),
            lanes => write!(out, "{lanes}"),
        }
    }
}

impl Number {
    /// None for a float.
    pub fn integer(self) -> Option<i128> {
        let unused = 64 - 8 * u32::from(self.scalar.bytes.clamp(1, 8));
        match self.scalar.kind {
            NumberKind::Float => None,
            NumberKind::Signed => Some(((self.bits << unused) as i64 >> unused).into()),
            NumberKind::Unsigned => Some((self.bits << unused >> unused).into()),
        }
    }

    /// The nearest double.
    pub fn float(self) -> f64 {
        match (self.integer(), self.scalar.bytes) {
            (Some(integer), _) => integer as f64,
            (None, 2) => half::f16::from_bits(self.bits as u16).into(),
            (None, 4) => f32::from_bits(self.bits as u32).into(),
            (None, _) => f64::from_bits(self.bits),
        }
    }
}

/// With as few digits as tell it from its neighbours.
impl Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let float = self.float();
        let is_plain = float == 0.0 || (1e-5..1e16).contains(&float.abs());
        match (self.integer(), self.scalar.bytes, is_plain) {
            (Some(integer), ..) => write!(out, "{integer}"),
            _ if float == f64::INFINITY => out.write_str("infinity"),
            _ if float == f64::NEG_INFINITY => out.write_str("-infinity"),
            (_, 8, true) => write!(out, "{float}"),
            (_, 8, false) => write!(out, "{float:e}"),
            (.., true) => write!(out, "{}", float as f32),
            (.., false) => write!(out, "{:e}", float as f32),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_number_reads_back_from_its_text(bits: u64) {
            let text = |name| NumberType::named(name).unwrap().show(&bits.to_le_bytes());
            let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
            prop_assert!(single.is_nan() || text("float").parse() == Ok(single));
            prop_assert!(double.is_nan() || text("double").parse() == Ok(double));
            prop_assert_eq!(text("short").parse(), Ok(bits as i16));
            prop_assert_eq!(text("ulong").parse(), Ok(bits));
            prop_assert_eq!(text("char2"), format!("({}, {})", bits as i8, (bits >> 8) as i8));
        }
    }
}
