//! Which windows a kernel runs on.
//!
//! The kernel runs *in place* on each stretch between seams, and takes its ends for the array's. Its
//! results within a halo of a seam are therefore wrong, and are not kept. Those elements are then
//! *gathered* with their halo into scratch buffers, and computed there. So arrays need no ghost cells
//! to keep up to date, and any halo works with any pieces.

use crate::error::Result;
use crate::layout::{Layout, chunks};
use crate::memory::push;
use crate::window::{GRAIN, LONGEST_WINDOW, Window, kept_len};
use std::ops::Range;

/// The bytes of the largest scratch buffer, unless the halo needs more.
const SCRATCH_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Plan {
    pub in_place: Vec<Window>,
    pub gathered: Vec<Window>,
}

pub struct Limits {
    /// Of a sub-buffer's origin, in bytes.
    pub alignment: usize,
    pub max_allocation: usize,
    /// The driver picks a local size that divides the global one, which is 1 for a prime.
    pub driver_picks_groups: bool,
}

impl Plan {
    /// The arrays have one length, and there is at least one.
    pub fn new(arrays: &[Layout], halo: usize, limits: &Limits) -> Result<Self> {
        let len = arrays[0].len;
        let halo = halo.min(len);
        let size = arrays.iter().map(|array| array.size).fold(1, usize::max);
        let piece_lens = arrays.iter().map(Layout::piece_len);
        let stride = piece_lens.fold(LONGEST_WINDOW, usize::min);
        let is_aligned = |start| {
            let mut origins = arrays.iter().map(|array| array.locate(start, 0).1.start);
            origins.all(|origin| origin.is_multiple_of(limits.alignment))
        };

        let mut plan = Self::default();
        let mut gather = |gap: Range<usize>| -> Result<()> {
            if !gap.is_empty() {
                let limit = limits.max_allocation / size;
                let step = kept_len(SCRATCH_BYTES / size, limit, halo, len)?;
                for kept in chunks(gap, step) {
                    push(&mut plan.gathered, Window::around(kept, halo, len))?;
                }
            }
            Ok(())
        };
        let mut done = 0;
        for seen in chunks(0..len, stride).flat_map(|stretch| evened(stretch, halo, limits)) {
            let margin = |is_outermost| if is_outermost { 0 } else { halo };
            let start = seen.start + margin(seen.start == 0);
            let end = seen.end.saturating_sub(margin(seen.end == len));
            if start < end && !seen.is_empty() && is_aligned(seen.start) {
                gather(done..start)?;
                push(&mut plan.in_place, Window::around(start..end, halo, len))?;
                done = end;
            }
        }
        gather(done..len)?;
        Ok(plan)
    }

    /// The elements that each scratch buffer needs. It also saves what a run in place must not change.
    pub fn scratch_len(&self) -> usize {
        let saved = (self.in_place.iter()).map(|window| window.seen.len() - window.kept.len());
        let gathered = self.gathered.iter().map(|window| window.seen.len());
        saved.chain(gathered).max().unwrap_or(0)
    }
}

/// Cuts the odd end off a long stretch, unless the new seam's halo would cost more than that gains.
fn evened(stretch: Range<usize>, halo: usize, limits: &Limits) -> [Range<usize>; 2] {
    let is_worth_it = limits.driver_picks_groups
        && stretch.len() / 16 > GRAIN.max(halo)
        && !stretch.len().is_multiple_of(256);
    let odd_end = stretch.len() % GRAIN;
    let cut = stretch.end - if is_worth_it { odd_end } else { 0 };
    [stretch.start..cut, cut..stretch.end]
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const LIMITS: Limits = Limits {
        alignment: 512,
        max_allocation: 1 << 34,
        driver_picks_groups: true,
    };

    fn any_magnitude(bits: u32) -> impl Strategy<Value = usize> {
        (0..=bits).prop_flat_map(|bits| 0..1usize << bits)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_element_is_kept_once_with_all_of_its_halo(
            len in any_magnitude(36), halo in any_magnitude(24), arrays in prop::collection::vec((1usize..17, 1usize..40), 1..4),
        ) {
            let arrays: Vec<_> = arrays.iter().map(|(size, pieces)| Layout::new(len, *size, len / pieces + 1)).collect();
            let plan = Plan::new(&arrays, halo, &LIMITS).unwrap();
            let mut windows: Vec<_> = plan.in_place.iter().chain(&plan.gathered).collect();
            windows.sort_by_key(|window| window.kept.start);
            let mut next = 0;
            for window in windows {
                prop_assert_eq!(window, &Window::around(next..window.kept.end, halo, len));
                prop_assert!(!window.kept.is_empty() && window.seen.len() <= LONGEST_WINDOW);
                next = window.kept.end;
            }
            prop_assert_eq!(next, len);
            for (window, array) in plan.in_place.iter().flat_map(|window| arrays.iter().map(move |array| (window, array))) {
                let (piece, bytes) = array.locate(window.seen.start, window.seen.len());
                prop_assert!(bytes.start % LIMITS.alignment == 0 && window.seen.end <= array.piece(piece).end);
            }
        }
    }

    #[test]
    fn an_element_wise_kernel_needs_no_scratch_and_gets_even_sizes() {
        let len = 150_000_001;
        let arrays = [Layout::new(len, 4, 67_100_672), Layout::new(len, 1, len)];
        let plan = Plan::new(&arrays, 0, &LIMITS).unwrap();
        let lengths: Vec<_> = plan.in_place.iter().map(|it| it.seen.len()).collect();
        let expected = [1 << 25, 1 << 25, 1 << 25, 1 << 25, 15_781_888, 385];
        assert_eq!(lengths, expected);
        assert_eq!(plan.scratch_len(), 0);
    }

    #[test]
    fn a_halo_that_no_buffer_can_hold_is_refused() {
        let limits = Limits {
            max_allocation: 400,
            ..LIMITS
        };
        let plan = |halo| Plan::new(&[Layout::new(1000, 4, 100)], halo, &limits);
        assert_eq!(plan(49).unwrap().scratch_len(), 100);
        let (halo, limit) = (50, 100);
        let too_wide = crate::Mistake::HaloTooWide { halo, limit };
        assert_eq!(plan(halo).unwrap_err(), too_wide.into());
    }
}
