//! Tells from a launch's sizes and arguments which checks cannot fail in it.

mod shares;
mod traffic;

pub use traffic::Stride;

use super::values::Values;
use super::{BoundArgument, InstrumentedKernel, InstrumentedProgram};
use crate::program::StandaloneSource;
use crate::{Launch, NdRange};
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

/// A kernel's addresses, as formulas in the numbers of a launch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub terms: Vec<Term>,
    /// A site needs no check if it has claims and all of them hold.
    pub claims: Vec<Claim>,
    /// What the terms use of the arguments' values.
    pub numbers: Vec<ArgumentPart>,
    /// Whether every access to a buffer is among the claims.
    pub has_all_accesses: bool,
}

/// What a launch's numbers show.
#[derive(Debug, Default)]
pub struct Proved {
    /// Those whose checks cannot fail.
    pub sites: BTreeSet<u32>,
    /// The arguments of which no two work-items touch the same byte.
    pub divided: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Term {
    pub operation: Operation,
    /// The indices of earlier terms, or 0 where there is no operand.
    pub operands: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    Any,
    Number(i64),
    /// Its bits.
    Argument(ArgumentPart),
    /// With its dimension, which is below 3.
    Query(WorkItemQuery, u8),
    Convert {
        bits: u8,
        signed: bool,
    },
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    /// `|` or `^`.
    Mix,
    Minimum,
    Maximum,
    Either,
    /// These three are the first operand, where it is known to compare so with the second.
    AtMost,
    AtLeast,
    Unequal,
    /// A guess at all the values of a loop's counter, from its first and its second.
    Extend {
        by_adding: bool,
    },
    /// That guess, if a round of the loop leads from it to a second operand within it.
    Confirm,
    /// Its operand, or anything if a conversion to this type would change that.
    Unwrapped {
        bits: u8,
        signed: bool,
    },
    /// Its first operand, which the second is another formula for.
    Same,
    /// How many moves, each of the second operand, fit into the first.
    Moves,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WorkItemQuery {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    Groups,
}

/// A number that is passed by value, or is a member or a lane of what is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArgumentPart {
    pub index: u32,
    pub offset: u32,
    pub bytes: u8,
}

impl ArgumentPart {
    fn bits(self, given: BoundArgument) -> Option<u64> {
        let (mut bits, start) = ([0; 8], self.offset as usize);
        let whole = match given {
            BoundArgument::Number(bits) => &bits.to_le_bytes()[..],
            BoundArgument::Bytes(bytes) => bytes,
            _ => return None,
        };
        let part = whole.get(start..start + usize::from(self.bytes))?;
        bits.get_mut(..part.len())?.copy_from_slice(part);
        Some(u64::from_le_bytes(bits))
    }
}

/// That some bytes lie within an object. A subscript is one byte of as many as the array is long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Claim {
    pub site: u32,
    pub object: Bounds,
    /// The index of a term.
    pub offset: u32,
    pub bytes: u64,
    pub alignment: u64,
    pub writes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Bounds {
    Argument(u32),
    Bytes(u64),
}

impl InstrumentedKernel {
    /// The same for launches in which [`Self::prove`] has the same numbers to go by.
    pub fn key_of_proof(&self, launch: &Launch) -> u64 {
        let mut hasher = FxHasher::default();
        launch.range.hash(&mut hasher);
        for part in &self.proof.numbers {
            (part.bits(self.bound_argument(launch, part.index as usize))).hash(&mut hasher);
        }
        for (_, given) in self.bound_arguments(launch) {
            match given {
                BoundArgument::Memory(it) => {
                    (1u8, it.size, it.start, it.is_read_only()).hash(&mut hasher)
                }
                BoundArgument::Local { size } => (2u8, size).hash(&mut hasher),
                _ => 3u8.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    /// Only a `deep` instrumented kernel needs to know which arguments are divided.
    pub fn prove(&self, launch: &Launch, deep: bool) -> Proved {
        let claims = &self.proof.claims;
        let given = |index: u32| self.bound_argument(launch, index as usize);
        let values = self.evaluate(launch, |query, axis| query.answers(&launch.range, axis));
        let mut sites: BTreeSet<_> = claims.iter().map(|claim| claim.site).collect();
        for claim in claims {
            if values[claim.offset as usize].is_some_and(|offsets| !claim.holds(offsets, given)) {
                sites.remove(&claim.site);
            }
        }
        let divided = deep.then(|| self.proof.divided_arguments(&launch.range, &values));
        Proved {
            sites,
            divided: divided.unwrap_or_default(),
        }
    }

    /// By term. One has no value in code that is never reached.
    fn evaluate(
        &self,
        launch: &Launch,
        answer: impl Fn(WorkItemQuery, usize) -> Values,
    ) -> Vec<Option<Values>> {
        let given = |index: u32| self.bound_argument(launch, index as usize);
        let mut values: Vec<Option<Values>> = Vec::with_capacity(self.proof.terms.len());
        for term in &self.proof.terms {
            let value = |index: u32| values.get(index as usize).copied().flatten();
            let operands = term.operands.map(value);
            values.push(term.operation.apply(operands, &answer, given));
        }
        values
    }
}

impl Operation {
    fn apply<'a>(
        self,
        [a, b]: [Option<Values>; 2],
        answer: impl Fn(WorkItemQuery, usize) -> Values,
        given: impl Fn(u32) -> BoundArgument<'a>,
    ) -> Option<Values> {
        Some(match self {
            Self::Any => Values::ANY,
            Self::Number(number) => Values::only(number.into()),
            Self::Argument(part) => {
                let bits = part.bits(given(part.index));
                bits.map_or(Values::ANY, |it| Values::only(it.into()))
            }
            Self::Same => a?,
            Self::Query(query, axis) => answer(query, axis.into()),
            Self::Convert { bits, signed } => a?.wrapped(bits, signed),
            Self::Add => a?.plus(b?),
            Self::Subtract => a?.plus(b?.negated()),
            Self::Multiply => a?.times(b?),
            Self::Divide => a?.over(b?),
            Self::Remainder => a?.remainder(b?),
            Self::ShiftLeft => a?.times(b?.powers()),
            Self::ShiftRight => a?.shifted_right(b?),
            Self::And => a?.and(b?),
            Self::Mix => a?.mixed(b?),
            Self::Minimum => a?.least(b?),
            Self::Maximum => a?.negated().least(b?.negated()).negated(),
            Self::Either => a.or(b)?.union(b.or(a)?),
            Self::AtMost => a?.at_most(b?.high)?,
            Self::AtLeast => a?.at_least(b?.low)?,
            Self::Unequal => a?.unlike(b?)?,
            Self::Extend { by_adding } => a?.extended(b.or(a)?, by_adding),
            Self::Confirm if a?.holds(b.or(a)?) => a?,
            Self::Confirm => Values::ANY,
            Self::Unwrapped { bits, signed } => a?.unwrapped(bits, signed),
            Self::Moves => a.zip(b).map_or(Values::only(0), |(a, b)| a.moves(b)),
        })
    }
}

impl WorkItemQuery {
    fn answers(self, range: &NdRange, axis: usize) -> Values {
        let offset = i128::from(range.offset[axis]);
        let global = i128::from(range.global[axis].max(1));
        let local = range.local.map(|it| i128::from(it[axis].max(1)));
        let (smallest, largest) = match local {
            Some(local) if global % local == 0 => (local, local),
            Some(local) => (global % local, local),
            None => (1, global),
        };
        let groups = |size: i128| (global + size - 1) / size;
        let most_groups = groups(local.unwrap_or(1));
        match self {
            Self::GlobalId => Values::between(offset, offset + global - 1),
            Self::LocalId => Values::between(0, largest - 1),
            Self::GroupId => Values::between(0, most_groups - 1),
            Self::GlobalSize => Values::only(global),
            Self::LocalSize => Values::between(smallest, largest),
            Self::Groups => Values::between(groups(largest), most_groups),
        }
    }
}

impl Claim {
    fn holds<'a>(&self, offsets: Values, given: impl Fn(u32) -> BoundArgument<'a>) -> bool {
        let (size, before) = match self.object {
            Bounds::Bytes(size) => (size, 0),
            Bounds::Argument(index) => match given(index) {
                BoundArgument::Memory(it) if !(it.is_read_only() && self.writes) => {
                    (it.size, it.start)
                }
                BoundArgument::Local { size } => (size, 0),
                _ => return false,
            },
        };
        let offsets = offsets.plus(Values::only(before.into()));
        offsets.low >= 0
            && offsets.high + i128::from(self.bytes) <= size.into()
            && offsets.are_multiples_of(self.alignment.max(1).into())
    }
}

impl InstrumentedProgram {
    /// The source to build for the kernel of this index, with no checks at these sites.
    pub fn variant(&self, kernel: usize, proved: &BTreeSet<u32>) -> Vec<StandaloneSource> {
        let mut head = format!("#define CLWHY_KERNEL {kernel}\n");
        head += &format!("#define CLWHY_TRAIL_START {}\n", self.trail_start());
        head += "#define CLWHY_PROVED(site) CLWHY_PROVED_##site\n";
        for site in 0..self.sites.len() as u32 {
            head += &format!(
                "#define CLWHY_PROVED_{site} {}\n",
                u8::from(proved.contains(&site))
            );
        }
        let complete = |unit: &StandaloneSource| StandaloneSource {
            text: head.clone() + &unit.text,
            options: unit.options.clone(),
        };
        self.units.iter().map(complete).collect()
    }
}
