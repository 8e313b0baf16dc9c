//! Expressions whose value is known at every point of a launch.
//!
//! A point is one work-item in one iteration of each loop around. The work-item varies fastest, and
//! inner loops slowest, so the values of an expression from outside a loop simply repeat within it.

use itertools::Itertools;
use std::fmt;
use std::rc::Rc;

/// An `int` expression without side effects, which needs no further parentheses as an operand.
#[derive(Clone)]
pub struct Known {
    text: String,
    values: Rc<[i64]>,
}

impl Known {
    pub fn new(text: impl Into<String>, points: usize, value: impl Fn(usize) -> i64) -> Self {
        Self {
            text: text.into(),
            values: (0..points).map(value).collect(),
        }
    }

    pub fn constant(value: i64) -> Self {
        let text = match value {
            ..0 => format!("({value})"),
            _ => value.to_string(),
        };
        Self::new(text, 1, |_| value)
    }

    pub fn at(&self, point: usize) -> i64 {
        self.values[point % self.values.len()]
    }

    /// The same values under another text.
    pub fn spelt(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            values: self.values.clone(),
        }
    }

    pub fn map(&self, text: String, operation: impl Fn(i64) -> i64) -> Self {
        Self::new(text, self.values.len(), |at| operation(self.values[at]))
    }

    pub fn zip(&self, other: &Self, text: String, operation: impl Fn(i64, i64) -> i64) -> Self {
        let points = self.values.len().max(other.values.len());
        Self::new(text, points, |at| operation(self.at(at), other.at(at)))
    }

    /// Applies one of C's binary operators, or `min` or `max`.
    pub fn apply(&self, operator: &str, other: &Self) -> Self {
        let operation: fn(i64, i64) -> i64 = match operator {
            "+" => |a, b| a + b,
            "-" => |a, b| a - b,
            "*" => |a, b| a * b,
            "/" => |a, b| a / b,
            "%" => |a, b| a % b,
            "&" => |a, b| a & b,
            "|" => |a, b| a | b,
            "^" => |a, b| a ^ b,
            ">>" => |a, b| a >> b,
            "<" => |a, b| (a < b).into(),
            "<=" => |a, b| (a <= b).into(),
            ">" => |a, b| (a > b).into(),
            ">=" => |a, b| (a >= b).into(),
            "==" => |a, b| (a == b).into(),
            "!=" => |a, b| (a != b).into(),
            "&&" => |a, b| (a != 0 && b != 0).into(),
            "||" => |a, b| (a != 0 || b != 0).into(),
            "min" => i64::min,
            "max" => i64::max,
            _ => unreachable!("{operator} is no operator"),
        };
        let text = match operator {
            "min" | "max" => format!("{operator}({self}, {other})"),
            _ => format!("({self} {operator} {other})"),
        };
        self.zip(other, text, operation)
    }

    pub fn negated(&self) -> Self {
        self.map(format!("(!{self})"), |value| (value == 0).into())
    }

    /// The least and the greatest value, whether or not a point is active.
    pub fn extremes(&self) -> (i64, i64) {
        let ends = self.values.iter().copied().minmax();
        ends.into_option().expect("there is a point")
    }

    /// The same among the active points, if there are any.
    pub fn extremes_where(&self, active: &Self) -> (i64, i64) {
        let points = 0..self.values.len().max(active.values.len());
        let points = points.filter(|&point| active.at(point) != 0);
        let ends = points.map(|point| self.at(point)).minmax();
        ends.into_option().unwrap_or_else(|| self.extremes())
    }
}

impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
