//! Reads the entries about wrong numbers, and follows those that have passed through local memory.

use super::{ReportEntry, Wrong, wide};
use crate::instrumented::layout::*;
use crate::instrumented::{Region, Space};
use crate::number::{Number, NumberKind, Scalar};
use serde::{Deserialize, Serialize};

/// Where a value is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub region: Region,
    pub space: Space,
    pub offset: i64,
    /// 0 where the offset is not known.
    pub element: u32,
}

/// Those of an operation that has gone wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operands {
    /// None for one that was not kept.
    pub values: [Option<Number>; 3],
    /// Of a vector.
    pub lane: Option<u8>,
    /// The input in which one of them has arrived as an infinity.
    pub input: Option<Region>,
}

/// A NaN or an infinity. Its entry's site is where it comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NonFinite {
    pub is_nan: bool,
    pub origin: Origin,
    /// Whether it has been an operand since.
    pub is_computed: bool,
    pub sink: Sink,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Made {
        operands: Operands,
        /// The site at which the infinity that was made became a NaN.
        turned: Option<u32>,
    },
    Input(Place),
    /// These two are never among a launch's faults.
    Local,
    Meant,
}

/// Where a NaN or an infinity has come to matter: a store, a conversion or a loop. At any other site,
/// the build options have promised that there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sink {
    pub site: Option<u32>,
    pub place: Place,
}

impl From<u64> for Place {
    fn from(word: u64) -> Self {
        const SPACES: [Space; 4] = [Space::Global, Space::Constant, Space::Local, Space::Private];
        let above = 64 - PLACE_ELEMENT_SHIFT;
        Self {
            region: Region::numbered((word >> PLACE_REGION_SHIFT) as u32),
            space: SPACES[(word >> PLACE_SPACE_SHIFT) as usize % 4],
            offset: (word << above) as i64 >> above,
            element: ((word % (1 << PLACE_SPACE_SHIFT)) >> PLACE_ELEMENT_SHIFT) as u32,
        }
    }
}

/// An operand's type has its kind in two bits, and above them its size. The last byte has the lane
/// plus 1.
pub(super) fn operands(entry: &[u32]) -> Operands {
    let [types @ .., lane] = entry[10].to_le_bytes();
    let value = |index: usize| {
        let kinds = [NumberKind::Float, NumberKind::Signed, NumberKind::Unsigned];
        let scalar = Scalar::new(*kinds.get(usize::from(types[index] % 4))?, types[index] / 4);
        scalar.name().map(|_| Number {
            scalar,
            bits: wide(entry, 4 + 2 * index),
        })
    };
    let input = entry[11].checked_sub(CAUSE_IS_INPUT);
    Operands {
        values: [0, 1, 2].map(value),
        lane: lane.checked_sub(1),
        input: input.map(Region::numbered),
    }
}

pub(super) fn non_finite(entry: &[u32]) -> NonFinite {
    let tag = entry[1];
    let origin = match tag & SOURCE_MASK {
        MADE => Origin::Made {
            operands: operands(entry),
            turned: entry[11]
                .checked_sub(1)
                .filter(|_| entry[11] < CAUSE_IS_INPUT),
        },
        FROM_INPUT => Origin::Input(wide(entry, 4).into()),
        FROM_LOCAL => Origin::Local,
        _ => Origin::Meant,
    };
    let sink = Sink {
        site: entry[12].checked_sub(1),
        place: wide(entry, 13).into(),
    };
    NonFinite {
        is_nan: tag & IS_NAN != 0,
        origin,
        is_computed: tag & COMPUTED != 0,
        sink,
    }
}

fn value_of(entry: &ReportEntry) -> Option<NonFinite> {
    match entry.wrong {
        Wrong::NonFinite(it) => Some(it),
        _ => None,
    }
}

impl NonFinite {
    fn is_in_local_memory(&self) -> bool {
        self.sink.site.is_some() && self.sink.place.space == Space::Local
    }

    /// One that is only copied from an input, or is an infinity there, is taken to be meant.
    fn counts(&self) -> bool {
        match self.origin {
            Origin::Made { .. } => !self.is_in_local_memory(),
            Origin::Input(_) => self.is_nan && self.is_computed && !self.is_in_local_memory(),
            Origin::Local | Origin::Meant => false,
        }
    }
}

/// Gives what one work-item has put into local memory the sink that another has taken it to, and
/// leaves out all that has not come to matter.
pub(super) fn settle(entries: &mut Vec<ReportEntry>) {
    let all: Vec<_> = entries.iter().filter_map(value_of).collect();
    for entry in entries.iter_mut() {
        let Wrong::NonFinite(own) = &mut entry.wrong else {
            continue;
        };
        let is_stored = |it: &&NonFinite| it.is_in_local_memory() && it.is_nan == own.is_nan;
        let may_be_meant = all
            .iter()
            .filter(is_stored)
            .any(|it| it.origin == Origin::Meant);
        let taken = all
            .iter()
            .find(|it| it.origin == Origin::Local && it.is_nan == own.is_nan);
        if let Some(taken) = taken.filter(|_| own.is_in_local_memory() && !may_be_meant) {
            (own.sink, own.is_computed) = (taken.sink, own.is_computed || taken.is_computed);
        }
    }
    entries.retain(|it| value_of(it).is_none_or(|it| it.counts()));
}
