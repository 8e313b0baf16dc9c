//! Sharing elements out by weight.

use crate::error::{Mistake, Result};
use std::ops::Range;

/// Cuts `0..len` into adjoining ranges in proportion to `weights`, at multiples of `grain`.
///
/// [`Stream`](crate::Stream) does this itself. Use it to keep one array on each of several devices.
///
/// ```
/// assert_eq!(clwhy_array::split(1000, &[3.0, 0.0, 1.0], 64)?, [0..768, 768..768, 768..1000]);
/// # Ok::<(), clwhy_array::Error>(())
/// ```
pub fn split(len: usize, weights: &[f64], grain: usize) -> Result<Vec<Range<usize>>> {
    let total: f64 = weights.iter().sum();
    if !(total.is_finite() && total > 0.0) || weights.iter().any(|weight| *weight < 0.0) {
        return Err(Mistake::Weights.into());
    }
    if grain == 0 {
        return Err(Mistake::Zero("the grain").into());
    }
    // Each end comes from the running sum, so rounding never adds up.
    let (mut sum, mut start) = (0.0, 0);
    let ranges = weights.iter().map(|weight| {
        sum += weight;
        let grains = (sum / total * len as f64 / grain as f64).round() as usize;
        let rounded = grains.saturating_mul(grain).min(len);
        let end = if sum == total { len } else { rounded };
        std::mem::replace(&mut start, end)..end
    });
    Ok(ranges.collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn shares_adjoin_and_follow_the_weights(
            len in prop_oneof![0usize..100, any::<usize>()],
            mut weights in prop::collection::vec(prop_oneof![Just(0.0), 0.0..100.0], 0..6),
            place: prop::sample::Index,
            grain in 1usize..300,
        ) {
            weights.insert(place.index(weights.len() + 1), 1.0);
            let total: f64 = weights.iter().sum();
            let mut next = 0;
            for (share, weight) in split(len, &weights, grain).unwrap().into_iter().zip(weights) {
                prop_assert!(share.start == next && share.start <= share.end);
                prop_assert!(share.end % grain == 0 || share.end == len);
                prop_assert!(weight > 0.0 || share.is_empty());
                let error = (share.len() as f64 - len as f64 * weight / total).abs();
                prop_assert!(error <= grain as f64 + len as f64 * 1e-12);
                next = share.end;
            }
            prop_assert_eq!(next, len);
        }
    }

    #[test]
    fn weights_that_mean_nothing_are_refused() {
        for weights in [
            &[][..],
            &[0.0],
            &[2.0, -1.0],
            &[f64::NAN],
            &[f64::INFINITY],
            &[f64::MAX, f64::MAX],
        ] {
            assert_eq!(split(10, weights, 1), Err(Mistake::Weights.into()));
        }
    }
}
