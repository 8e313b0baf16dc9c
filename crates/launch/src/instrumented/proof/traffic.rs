//! Tells from a launch's numbers how much memory it moves, and how far apart its work-items are.

use super::{Bounds, Claim, WorkItemQuery};
use crate::Launch;
use crate::instrumented::values::Values;
use crate::instrumented::{Action, BoundArgument, CheckSite, InstrumentedKernel};
use std::collections::BTreeMap;

/// How an access to a buffer moves from one work-item to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stride {
    pub site: u32,
    pub argument: u32,
    /// The size of the access.
    pub bytes: u64,
    /// In bytes, for each dimension. None where that is not known, or has one work-item.
    pub steps: [Option<u64>; 3],
}

impl InstrumentedKernel {
    /// Those about buffers, each with its argument and that one's size.
    fn buffer_claims<'a>(
        &'a self,
        launch: &'a Launch,
    ) -> impl Iterator<Item = (&'a Claim, u32, u64)> {
        self.proof.claims.iter().filter_map(|claim| {
            let Bounds::Argument(index) = claim.object else {
                return None;
            };
            let memory = self.bound_argument(launch, index as usize).memory()?;
            Some((claim, index, memory.bytes()))
        })
    }

    /// The values of the terms for one work-item, whose id counts from the launch's offset.
    fn evaluate_item(&self, launch: &Launch, id: [u64; 3]) -> Vec<Option<Values>> {
        let range = &launch.range;
        self.evaluate(launch, |query, axis| {
            let (id, group) = (i128::from(id[axis]), range.local.map(|it| it[axis].max(1)));
            match (query, group.map(i128::from)) {
                (WorkItemQuery::GlobalId, _) => Values::only(id + i128::from(range.offset[axis])),
                (WorkItemQuery::LocalId, Some(size)) => Values::only(id % size),
                (WorkItemQuery::GroupId, Some(size)) => Values::only(id / size),
                _ => query.answers(range, axis),
            }
        })
    }

    /// Taken at the first round of each loop, in the middle of the launch, away from its edge cases.
    pub fn strides(&self, launch: &Launch) -> Vec<Stride> {
        let range = &launch.range;
        let middle = [0, 1, 2].map(|axis| {
            let (global, group) = (range.global[axis], range.local.map(|it| it[axis].max(1)));
            // The item before the half is the last of a row, where rows are numbered through.
            let start = global / 2 - global / 2 % group.unwrap_or(1);
            (start + u64::from(group.unwrap_or(global) > 2)).min(global.saturating_sub(2))
        });
        let here = self.evaluate_item(launch, middle);
        let neighbours = [0, 1, 2].map(|axis| {
            let mut id = middle;
            id[axis] += 1;
            (id[axis] < range.global[axis]).then(|| self.evaluate_item(launch, id))
        });
        let stride = |(claim, argument, _): (&Claim, u32, u64)| {
            let first =
                |values: &[Option<Values>]| u64::try_from(values[claim.offset as usize]?.low).ok();
            let step = |it: &Option<Vec<_>>| Some(first(it.as_ref()?)?.abs_diff(first(&here)?));
            Stride {
                site: claim.site,
                argument,
                bytes: claim.bytes,
                steps: neighbours.each_ref().map(step),
            }
        };
        self.buffer_claims(launch).map(stride).collect()
    }

    /// The most bytes of its buffers and images that the launch reads, and those that it writes, together.
    /// None if an address depends on data. `sites` are the program's.
    pub fn moved_bytes(&self, launch: &Launch, sites: &[CheckSite]) -> Option<u64> {
        /// Up to so many pixels for each work-item, an image is taken to be used whole.
        const MOST_PIXELS: u64 = 16;
        self.proof.has_all_accesses.then_some(())?;
        let images = self.bound_arguments(launch).map(|(_, given)| match given {
            BoundArgument::Image(it) => {
                let pixels = it.bytes() / it.pixel_size.max(1);
                (pixels / MOST_PIXELS <= launch.range.work_items()).then(|| i128::from(it.bytes()))
            }
            _ => Some(0),
        });
        let images: i128 = images.sum::<Option<_>>()?;
        let values = self.evaluate(launch, |query, axis| query.answers(&launch.range, axis));
        let counts = self.proof.value_counts(&launch.range, &values);
        // By argument and direction: the first byte, the end, and the sum over the accesses.
        let mut extents = BTreeMap::new();
        for (claim, argument, size) in self.buffer_claims(launch) {
            let Some(offsets) = values[claim.offset as usize] else {
                continue;
            };
            // A guard that the formulas do not follow may keep an edge within the buffer.
            let (size, bytes) = (i128::from(size), i128::from(claim.bytes));
            (offsets.low > -size && offsets.high < 2 * size).then_some(())?;
            let reads = !claim.writes || sites.get(claim.site as usize)?.action == Action::Update;
            for (direction, _) in [reads, claim.writes].iter().enumerate().filter(|it| *it.1) {
                let (start, end, sum) =
                    extents.entry((argument, direction)).or_insert((size, 0, 0));
                *start = offsets.low.max(0).min(*start);
                *end = (offsets.high + bytes).min(size).max(*end);
                *sum += counts[claim.offset as usize] * bytes;
            }
        }
        let all = extents
            .into_values()
            .map(|(start, end, sum)| (end - start).clamp(0, sum));
        (images + all.sum::<i128>()).try_into().ok()
    }
}
