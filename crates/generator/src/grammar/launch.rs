//! A launch's sizes and arguments. They display as the host program reads them.

use itertools::Itertools;
use std::fmt;

use fastrand::Rng;

use super::known::Known;

pub struct Argument {
    pub declaration: String,
    /// `buffer`, `sub-buffer`, `alias`, `local`, `int`, `image` or `sampler`.
    pub kind: &'static str,
    /// The bytes, the value, the image's width, or the position of the aliased argument.
    pub number: String,
    /// What a buffer holds: `bits`, or finite `floats` or `halves`.
    pub fill: &'static str,
}

impl Argument {
    pub fn new(declaration: impl Into<String>, kind: &'static str, number: i64) -> Self {
        Self {
            declaration: declaration.into(),
            kind,
            number: number.to_string(),
            fill: "",
        }
    }

    pub fn buffer(declaration: impl Into<String>, bytes: i64, fill: &'static str) -> Self {
        Self {
            fill,
            ..Self::new(declaration, "buffer", bytes)
        }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(format!("{} {} {}", self.kind, self.number, self.fill).trim_end())
    }
}

#[derive(Clone, Copy)]
struct Dimension {
    local: usize,
    groups: usize,
    offset: usize,
}

impl Dimension {
    fn global(self) -> usize {
        self.local * self.groups
    }
}

/// Has at least two groups, of at least four work-items.
pub struct Grid(Vec<Dimension>);

impl Grid {
    pub fn random(rng: &mut Rng) -> Self {
        const GROUPS: [&[usize]; 10] = [
            &[64],
            &[32],
            &[128],
            &[7],
            &[48],
            &[8, 8],
            &[16, 4],
            &[5, 3],
            &[4, 4, 2],
            &[2, 3, 4],
        ];
        let shape = GROUPS[rng.usize(..GROUPS.len())];
        let has_offset = rng.u8(..3) == 0;
        let dimension = |&local| Dimension {
            local,
            groups: 1,
            offset: if has_offset { rng.usize(..20) } else { 0 },
        };
        let mut grid = Self(shape.iter().map(dimension).collect());
        // clwhy proves indices only from 4096 work-items on.
        let least = match rng.u8(..8) {
            0 => 300,
            _ => 4096 + rng.usize(..2) * 200,
        };
        while grid.items() < least {
            grid.0[rng.usize(..shape.len())].groups += 1;
        }
        grid
    }

    pub fn items(&self) -> usize {
        self.0.iter().map(|it| it.global()).product()
    }

    pub fn group_size(&self) -> usize {
        self.0.iter().map(|it| it.local).product()
    }

    /// The work-item's global id in each dimension, without the offset.
    fn position(&self, mut item: usize) -> impl Iterator<Item = (usize, Dimension)> {
        self.0.iter().map(move |&dimension| {
            let at = item % dimension.global();
            item /= dimension.global();
            (at, dimension)
        })
    }

    /// Numbers the work-items by the digit and base that each dimension gives.
    fn linear(&self, name: &str, digit: fn(usize, Dimension) -> (usize, usize)) -> Known {
        Known::new(name, self.items(), |item| {
            let digits = self.position(item).map(|(at, it)| digit(at, it));
            let add = |(sum, weight), (digit, base)| (sum + digit * weight, weight * base);
            digits.fold((0, 1), add).0 as i64
        })
    }

    pub fn id(&self) -> Known {
        Known::new("id", self.items(), |item| item as i64)
    }

    pub fn lid(&self) -> Known {
        self.linear("lid", |at, it| (at % it.local, it.local))
    }

    pub fn group(&self) -> Known {
        self.linear("group", |at, it| (at / it.local, it.groups))
    }

    /// The linear ids and the work-item functions.
    pub fn ids(&self) -> Vec<Known> {
        let mut ids = vec![self.id(), self.id(), self.lid(), self.group()];
        for (axis, it) in self.0.iter().enumerate() {
            let call = |function| format!("(int)get_{function}({axis})");
            let at = |item| self.position(item).nth(axis).map_or(0, |(at, _)| at as i64);
            let at = Known::new("", self.items(), at);
            ids.push(at.map(call("global_id"), |at| at + it.offset as i64));
            ids.push(at.map(call("local_id"), |at| at % it.local as i64));
            ids.push(at.map(call("group_id"), |at| at / it.local as i64));
        }
        ids
    }

    /// The work-item functions that are the same everywhere.
    pub fn sizes(&self) -> Vec<(String, i64)> {
        let of_axis = |(axis, it): (usize, &Dimension)| {
            let sizes = [
                ("global_size", it.global()),
                ("local_size", it.local),
                ("num_groups", it.groups),
            ];
            sizes.map(|(function, size)| (format!("(int)get_{function}({axis})"), size as i64))
        };
        self.0.iter().enumerate().flat_map(of_axis).collect()
    }

    pub fn declarations(&self) -> Vec<String> {
        let declare = |name, digit: &str, base| {
            let digit = |axis: usize| digit.replace('#', &axis.to_string());
            let nest = |outer, axis| format!("({outer}) * get_{base}({axis}) + {}", digit(axis));
            let last = self.0.len() - 1;
            let sum = (0..last).rev().fold(digit(last), nest);
            format!("const int {name} = {sum};")
        };
        let global = match self.0.iter().any(|it| it.offset > 0) {
            true => "(get_global_id(#) - get_global_offset(#))",
            false => "get_global_id(#)",
        };
        vec![
            declare("id", global, "global_size"),
            declare("lid", "get_local_id(#)", "local_size"),
            declare("group", "get_group_id(#)", "num_groups"),
        ]
    }

    /// Whether the work-items of each group agree on a condition, in each iteration.
    pub fn is_uniform(&self, condition: &Known, points: usize) -> bool {
        let (group, items) = (self.group(), self.items());
        let mut votes = vec![None; points];
        (0..points).all(|point| {
            let vote = condition.at(point) != 0;
            *votes[point / items * items + group.at(point) as usize].get_or_insert(vote) == vote
        })
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let describe =
            |it: &Dimension| format!("{} by {} from {}", it.global(), it.local, it.offset);
        f.write_str(&self.0.iter().map(describe).join(", "))
    }
}
