//! Scalar and vector types.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub kind: Kind,
    pub lane_bytes: i64,
    pub lanes: i64,
}

impl Type {
    pub const INT: Self = Self {
        kind: Kind::Signed,
        lane_bytes: 4,
        lanes: 1,
    };
    pub const UINT: Self = Self {
        kind: Kind::Unsigned,
        ..Self::INT
    };
    pub const FLOAT: Self = Self {
        kind: Kind::Float,
        ..Self::INT
    };

    pub fn scalar(rng: &mut Rng) -> Self {
        let kind = [Kind::Signed, Kind::Unsigned, Kind::Float][rng.usize(..3)];
        let lane_bytes = match kind {
            Kind::Float => 4,
            _ => 1 << rng.u8(..4),
        };
        Self {
            kind,
            lane_bytes,
            lanes: 1,
        }
    }

    pub fn any(rng: &mut Rng) -> Self {
        let lanes = [1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8, 16];
        Self::scalar(rng).with_lanes(lanes[rng.usize(..lanes.len())])
    }

    /// Small, and without a padding lane whose bits would be unspecified.
    pub fn storable(rng: &mut Rng) -> Self {
        let ty = Self::any(rng);
        let is_unfit = ty.lanes == 3 || ty.bytes() > 16;
        if is_unfit { ty.with_lanes(1) } else { ty }
    }

    pub fn with_lanes(self, lanes: i64) -> Self {
        Self { lanes, ..self }
    }

    pub fn unsigned(self) -> Self {
        Self {
            kind: Kind::Unsigned,
            ..self
        }
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn bytes(self) -> i64 {
        self.lane_bytes * self.lanes
    }

    /// A `uint` that depends on a value of this type. It names a vector twice.
    pub fn checksum(self, value: &str) -> String {
        let of_lane = |lane: &str| match self.kind {
            // The sum drops the sign of a zero, which `fmin` and others leave open.
            Kind::Float => format!("as_uint({lane} + 0.0f)"),
            _ => format!("(uint){lane}"),
        };
        if self.lanes == 1 {
            return of_lane(value);
        }
        let [first, last] = [0, self.lanes - 1].map(|lane| format!("({value}).s{lane:x}"));
        format!("({} ^ {})", of_lane(&first), of_lane(&last))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let integer = ["char", "short", "int", "long"][self.lane_bytes.ilog2() as usize];
        match self.kind {
            Kind::Signed => f.write_str(integer)?,
            Kind::Unsigned => write!(f, "u{integer}")?,
            Kind::Float => f.write_str("float")?,
        }
        match self.lanes {
            ..=1 => Ok(()),
            lanes => write!(f, "{lanes}"),
        }
    }
}
