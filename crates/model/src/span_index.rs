//! Values by ranges that may overlap.
//!
//! They are sorted by the binary digits of their length and then by their start, so a search looks
//! back no further than the ranges of each class are long.

use std::collections::BTreeMap;
use std::ops::Range;

/// The class, the start, the end, and what tells equal ranges apart.
type Key<K> = (u32, u64, u64, K);

pub struct SpanIndex<K, V> {
    entries: BTreeMap<Key<K>, V>,
    /// A bit for each class that it has had since it was empty.
    classes: u64,
    /// Around all that it has had since then.
    hull: Range<u64>,
}

impl<K, V> Default for SpanIndex<K, V> {
    fn default() -> Self {
        Self {
            entries: BTreeMap::new(),
            classes: 0,
            hull: 0..0,
        }
    }
}

fn key<K>(range: &Range<u64>, name: K) -> Key<K> {
    let class = (range.end - range.start).max(1).ilog2();
    (class, range.start, range.end, name)
}

/// For each class, the keys among which are all that overlap `range`. `K::default()` is the least.
fn near<K: Default>(mut classes: u64, range: Range<u64>) -> impl Iterator<Item = Range<Key<K>>> {
    std::iter::from_fn(move || {
        let class = (classes != 0).then(|| classes.trailing_zeros())?;
        classes &= classes - 1;
        let first = range.start.saturating_sub(u64::MAX >> (63 - class));
        Some((class, first, 0, K::default())..(class, range.end, 0, K::default()))
    })
}

impl<K: Ord + Copy + Default, V: Default> SpanIndex<K, V> {
    /// Makes it if it is not there.
    pub fn entry(&mut self, range: &Range<u64>, name: K) -> &mut V {
        let key = key(range, name);
        if self.entries.is_empty() {
            (self.classes, self.hull) = (0, range.clone());
        }
        self.hull = self.hull.start.min(range.start)..self.hull.end.max(range.end);
        self.classes |= 1 << key.0;
        self.entries.entry(key).or_default()
    }

    pub fn remove(&mut self, range: &Range<u64>, name: K) {
        self.entries.remove(&key(range, name));
    }

    /// Spares most searches to a program that works its way through an array.
    #[inline]
    pub fn may_overlap(&self, range: &Range<u64>) -> bool {
        !self.entries.is_empty() && range.start < self.hull.end && self.hull.start < range.end
    }

    pub fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = K> {
        let start = range.start;
        let keys = near(self.classes, range).flat_map(|it| self.entries.range(it));
        keys.filter_map(move |((_, _, end, name), _)| (*end > start).then_some(*name))
    }

    /// Keeps what `keep` says of those that overlap `range`. Returns how many it has had to pass.
    pub fn retain_within(
        &mut self,
        range: Range<u64>,
        mut keep: impl FnMut(&mut V) -> bool,
    ) -> u64 {
        let (start, mut steps) = (range.start, 0);
        for keys in near(self.classes, range) {
            let goes = |(_, _, end, _): &Key<K>, value: &mut V| {
                steps += 1;
                *end > start && !keep(value)
            };
            self.entries.extract_if(keys, goes).for_each(drop);
        }
        steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn a_search_finds_just_the_ranges_that_overlap(
            spans in prop::collection::vec((0..300u64, 1..70u64), 0..40),
            (start, size) in (0..300u64, 1..70u64),
        ) {
            let (mut index, mut wanted) = (SpanIndex::<usize, ()>::default(), Vec::new());
            for (name, (from, length)) in spans.into_iter().enumerate() {
                index.entry(&(from..from + length), name);
                wanted.extend((from < start + size && start < from + length).then_some(name));
            }
            let mut found: Vec<_> = index.overlapping(start..start + size).collect();
            found.sort();
            prop_assert_eq!(found, wanted);
        }
    }
}
