//! Tells from a launch's numbers which arguments its work-items divide among themselves.
//!
//! An address is taken apart into multiples of the work-item's ids and a rest. If each id moves it
//! further than all smaller ones and the rest can together, no two work-items touch the same byte.

use super::{Bounds, Claim, Operation, Proof, WorkItemQuery};
use crate::NdRange;
use crate::instrumented::values::Values;

/// For each dimension, one within the group and that of the group.
const IDS: usize = 6;

/// A sum of multiples of the ids, and a rest that may be any of some values.
#[derive(Clone, Copy)]
struct Linear {
    factors: [i128; IDS],
    /// Those that each id may have here.
    ids: [Values; IDS],
    rest: Values,
}

/// The ids of one launch.
struct Ids {
    all: [Values; IDS],
    /// For each dimension, unless the global id has to serve whole as the id within the group.
    group: [Option<i128>; 3],
    offset: [u64; 3],
}

impl Ids {
    fn of(range: &NdRange, uses_groups: bool) -> Self {
        let local = range.local.filter(|_| uses_groups);
        let group = [0, 1, 2].map(|axis| local.map(|it| i128::from(it[axis].max(1))));
        let all = std::array::from_fn(|id| {
            let global = i128::from(range.global[id / 2].max(1));
            let size = group[id / 2].unwrap_or(global);
            Values::between(0, [size - 1, (global - 1) / size][id % 2])
        });
        Self {
            all,
            group,
            offset: range.offset,
        }
    }

    fn without(&self, rest: Values) -> Linear {
        Linear {
            factors: [0; IDS],
            ids: self.all,
            rest,
        }
    }

    fn query(&self, query: WorkItemQuery, axis: usize) -> Option<Linear> {
        let (factors, rest) = match (query, self.group[axis]) {
            (WorkItemQuery::GlobalId, size) => ([1, size.unwrap_or(0)], self.offset[axis]),
            (WorkItemQuery::LocalId, Some(_)) => ([1, 0], 0),
            (WorkItemQuery::GroupId, Some(_)) => ([0, 1], 0),
            _ => return None,
        };
        let mut linear = self.without(Values::only(rest.into()));
        linear.factors[2 * axis..][..2].copy_from_slice(&factors);
        Some(linear)
    }
}

impl Linear {
    /// Both are known of one work-item at once.
    fn plus(mut self, other: Self) -> Option<Self> {
        for id in 0..IDS {
            self.factors[id] = self.factors[id].checked_add(other.factors[id])?;
            self.ids[id] = self.ids[id]
                .at_most(other.ids[id].high)?
                .at_least(other.ids[id].low)?;
        }
        self.rest = self.rest.plus(other.rest);
        Some(self)
    }

    fn union(mut self, other: Self) -> Option<Self> {
        for (own, other) in self.ids.iter_mut().zip(other.ids) {
            *own = own.union(other);
        }
        self.rest = self.rest.union(other.rest);
        (self.factors == other.factors).then_some(self)
    }

    fn times(mut self, factor: Values) -> Option<Self> {
        let number = factor.only_one()?;
        for it in &mut self.factors {
            *it = it.checked_mul(number).filter(|it| it.abs() < 1 << 64)?;
        }
        self.rest = self.rest.times(factor);
        Some(self)
    }

    /// Where its values are known to be among these, which limits the rest or an id if it has nothing else.
    fn among(mut self, values: Values) -> Option<Self> {
        let mut used = (0..IDS).filter(|id| self.factors[*id] != 0);
        match (used.next(), used.next(), self.rest.only_one()) {
            (None, ..) => self.rest = values,
            (Some(id), None, Some(rest)) if self.factors[id] == 1 => {
                self.ids[id] = self.ids[id]
                    .at_most(values.high - rest)?
                    .at_least(values.low - rest)?;
            }
            _ => {}
        }
        Some(self)
    }

    /// Whether two work-items that touch so many bytes there never touch the same.
    fn keeps_apart(&self, bytes: u64) -> bool {
        let varying = (0..IDS).filter(|id| self.ids[*id].only_one().is_none());
        let mut steps: Vec<_> = varying
            .map(|id| (self.factors[id].abs(), self.ids[id].high - self.ids[id].low))
            .collect();
        steps.sort_unstable();
        let (length, step) = (self.rest.high - self.rest.low, self.rest.step().max(1));
        let reach_after = |reach: i128, &(step, count): &(i128, i128)| {
            (step >= reach).then(|| reach.saturating_add(step.saturating_mul(count)))
        };
        // The rest is either one stretch, or has gaps for the other work-items.
        let whole = steps
            .iter()
            .try_fold(length + i128::from(bytes), reach_after);
        steps.push((step, length / step));
        steps.sort_unstable();
        self.rest != Values::ANY
            && whole
                .or_else(|| steps.iter().try_fold(bytes.into(), reach_after))
                .is_some()
    }
}

impl Proof {
    /// The arguments of which no two work-items touch the same byte. `values` are those of the terms.
    pub(super) fn divided_arguments(&self, range: &NdRange, values: &[Option<Values>]) -> Vec<u32> {
        let mut divided = Vec::new();
        // A bound on a global id is lost where that is split in two.
        for uses_groups in [false, true].into_iter().filter(|_| self.has_all_accesses) {
            let forms = self.linear_forms(&Ids::of(range, uses_groups), values);
            let reached = self
                .claims
                .iter()
                .filter(|it| values[it.offset as usize].is_some());
            let mut claims: Vec<_> = reached
                .filter_map(|it| match it.object {
                    Bounds::Argument(index) => Some((index, it)),
                    Bounds::Bytes(_) => None,
                })
                .collect();
            claims.sort_by_key(|it| it.0);
            let of_arguments = claims.chunk_by(|a, b| a.0 == b.0);
            divided.extend(
                of_arguments
                    .filter(|it| are_apart(it, &forms))
                    .map(|it| it[0].0),
            );
        }
        divided
    }

    /// By term: it has at most so many values in the whole launch.
    pub(super) fn value_counts(&self, range: &NdRange, values: &[Option<Values>]) -> Vec<i128> {
        let forms = self.linear_forms(&Ids::of(range, true), values);
        let count = |(form, own): (Linear, &Option<Values>)| {
            let used = (0..IDS).filter(|id| form.factors[*id] != 0);
            let counts = used.map(|id| form.ids[id].count());
            let product = counts.fold(form.rest.count(), i128::saturating_mul);
            own.map_or(0, |it| it.count().min(product))
        };
        forms.into_iter().zip(values).map(count).collect()
    }

    fn linear_forms(&self, ids: &Ids, values: &[Option<Values>]) -> Vec<Linear> {
        let mut forms: Vec<Linear> = Vec::with_capacity(self.terms.len());
        for (term, own) in self.terms.iter().zip(values) {
            let own = own.unwrap_or(Values::ANY);
            let form = || {
                if let Operation::Query(query, axis) = term.operation {
                    return ids.query(query, axis.into());
                }
                let [a, b] = term.operands.map(|it| forms.get(it as usize).copied());
                let [x, y] = term.operands.map(|it| values[it as usize]);
                match term.operation {
                    Operation::Add => a?.plus(b?),
                    Operation::Subtract => a?.plus(b?.times(Values::only(-1))?),
                    Operation::Multiply => a?.times(y?).or_else(|| b?.times(x?)),
                    Operation::Same => b,
                    Operation::Either => a?.union(b?),
                    Operation::ShiftLeft => a?.times(y?.powers()),
                    Operation::Convert { .. } if x? == own && own != Values::ANY => a,
                    Operation::AtMost | Operation::AtLeast | Operation::Unequal => a?.among(own),
                    _ => None,
                }
            };
            forms.push(form().unwrap_or(ids.without(own)));
        }
        forms
    }
}

/// For all the claims about one argument.
fn are_apart(claims: &[(u32, &Claim)], forms: &[Linear]) -> bool {
    let mut all = claims.iter().map(|(_, it)| forms[it.offset as usize]);
    let union = all
        .next()
        .and_then(|first| all.try_fold(first, Linear::union));
    let bytes = claims.iter().map(|(_, it)| it.bytes).max();
    union
        .zip(bytes)
        .is_some_and(|(union, bytes)| union.keeps_apart(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::HashMap;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), cases: 3000, ..Default::default()
        })]

        #[test]
        fn work_items_that_are_kept_apart_share_no_byte(
            factors in [-24..40_i128, -24..40_i128],
            counts in [1..4_i128, 1..4_i128],
            (step, rests) in (1..50_i128, 1..4_i128),
            bytes in 1..5_i128,
        ) {
            let mut linear = Ids::of(&NdRange::default(), false).without(Values::between(0, rests - 1).times(Values::only(step)));
            linear.factors[..2].copy_from_slice(&factors);
            linear.ids[..2].copy_from_slice(&counts.map(|it| Values::between(0, it - 1)));
            let (mut owners, mut is_shared) = (HashMap::new(), false);
            for item in (0..counts[0]).flat_map(|x| (0..counts[1]).map(move |y| (x, y))) {
                for offset in (0..rests).flat_map(|it| it * step..it * step + bytes) {
                    let at = item.0 * factors[0] + item.1 * factors[1] + offset;
                    is_shared |= *owners.entry(at).or_insert(item) != item;
                }
            }
            prop_assert!(!(is_shared && linear.keeps_apart(bytes as u64)));
            if factors == [bytes, bytes * counts[0]] && rests == 1 {
                prop_assert!(linear.keeps_apart(bytes as u64));
            }
        }
    }
}
