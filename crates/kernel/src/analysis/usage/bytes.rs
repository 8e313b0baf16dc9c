//! The bytes behind an argument that a launch touches, from those that its traced work-items do.

use std::ops::Range;

/// Of a work-item that touches more, the first ones and the latest are kept.
const MOST_RUNS: usize = 16;

/// What one work-item reads, or what it writes.
#[derive(Default)]
pub struct Runs(Vec<Range<u64>>);

impl Runs {
    pub fn note(&mut self, offset: Option<i64>, size: Option<u64>) {
        let start = offset.and_then(|it| u64::try_from(it).ok());
        let end = || start?.checked_add(size?);
        let (Some(start), Some(end)) = (start, end()) else {
            return;
        };
        let touches = |it: &&mut Range<u64>| it.start <= end && start <= it.end;
        match self.0.iter_mut().find(touches) {
            Some(run) => *run = run.start.min(start)..run.end.max(end),
            None => {
                self.0.truncate(MOST_RUNS - 1);
                self.0.push(start..end);
            }
        }
    }
}

/// If each sample takes the piece that its rank gives it, so likely do the work-items in between.
fn tiled(samples: &[(u64, &Runs)]) -> Option<Range<u64>> {
    // Those past the data may touch nothing.
    let count = samples.iter().rposition(|(_, runs)| !runs.0.is_empty())? + 1;
    if count < samples.len().min(3) {
        return None;
    }
    let first = samples[0].1.0.first()?;
    let mut end = first.end;
    for (rank, runs) in &samples[..count] {
        let shift = rank.checked_mul(first.end - first.start)?;
        end = first.end.checked_add(shift)?;
        if !matches!(&runs.0[..], [run] if *run == (first.start + shift..end)) {
            return None;
        }
    }
    Some(first.start..end)
}

/// Each sample comes with its work-item's rank in the launch. Rank 0 is among them.
pub fn of_launch(mut samples: Vec<(u64, &Runs)>) -> Vec<Range<u64>> {
    samples.sort_by_key(|(rank, _)| *rank);
    match tiled(&samples) {
        Some(all) => vec![all],
        None => samples.iter().flat_map(|it| it.1.0.clone()).collect(),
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
        fn runs_hold_only_bytes_that_were_touched(touches in prop::collection::vec((-9..200i64, 1..9u64), 0..60)) {
            let mut runs = Runs::default();
            touches.iter().for_each(|&(offset, size)| runs.note(Some(offset), Some(size)));
            for byte in runs.0.into_iter().flatten() {
                prop_assert!(touches.iter().any(|&(at, size)| (at..at + size as i64).contains(&(byte as i64))));
            }
        }

        #[test]
        fn only_pieces_without_gaps_are_joined(start in 0..99u64, size in 1..9u64, gap in 0..3u64, items in 3..99u64) {
            let piece = |rank| start + rank * (size + gap)..start + rank * (size + gap) + size;
            let samples = [0, items - 1, items / 2].map(|rank| (rank, Runs([piece(rank)].into())));
            let found = of_launch(samples.iter().map(|(rank, runs)| (*rank, runs)).collect());
            let bytes: u64 = found.iter().map(|it| it.end - it.start).sum();
            prop_assert_eq!(bytes, size * if gap == 0 { items } else { 3 });
        }
    }
}
