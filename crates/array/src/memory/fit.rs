//! Choosing the size of the pieces by trying, since no query tells of fragmentation.

use crate::error::{Error, Memory, Mistake, Result, Shortage};
use crate::layout::Layout;
use opencl3::error_codes::CL_INVALID_BUFFER_SIZE;

/// A device that has no hole of this many bytes is full.
const SMALLEST_PIECE: usize = 64 << 10;
/// Pieces shrink only until there would be this many, which bounds the time that a failure takes.
const MOST_PIECES: usize = 4096;

/// Gets the pieces of `layout` from `commit`, or smaller ones if it refuses those.
///
/// After a refusal the rest is tried in ever smaller pieces while the first are still held. That
/// fills the device once, and shows either how much there is or a size that will do for all.
pub fn fit<P>(
    mut layout: Layout,
    mut commit: impl FnMut(usize) -> Result<P>,
) -> Result<(Layout, Vec<P>)> {
    let Layout { len, size, .. } = layout;
    let smallest = (SMALLEST_PIECE / size).max(len / MOST_PIECES).max(1);
    loop {
        let (mut pieces, mut done, mut is_even) = (Vec::new(), 0, true);
        while done < len {
            let count = layout.piece_len().min(len - done);
            let shortage = |error: Error| {
                as_shortage(error).with_bytes((len * size) as u64, (done * size) as u64)
            };
            match commit(count * size).map_err(shortage) {
                Ok(piece) => {
                    super::push(&mut pieces, piece).map_err(shortage)?;
                    done += count;
                }
                Err(Error::Exhausted(_)) if count > smallest => {
                    layout.shift = (count - 1).ilog2();
                    is_even &= done == 0;
                }
                Err(error) => return Err(error),
            }
        }
        if is_even {
            return Ok((layout, pieces));
        }
    }
}

/// No piece is above the stated limit, so a driver that calls one's size invalid has less than it says.
fn as_shortage(error: Error) -> Error {
    match error {
        Error::Bug(Mistake::Refused(refusal)) if refusal.status == CL_INVALID_BUFFER_SIZE => {
            Shortage::refused(Memory::Device, refusal).into()
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::cell::Cell;

    const MIB: usize = 1 << 20;

    /// A part of a hole in a fragmented device.
    struct Piece<'a>(&'a Cell<usize>, usize);

    impl Drop for Piece<'_> {
        fn drop(&mut self) {
            self.0.set(self.0.get() + self.1);
        }
    }

    fn first_fit(holes: &[Cell<usize>], bytes: usize) -> Result<Piece<'_>> {
        let hole = holes.iter().find(|hole| hole.get() >= bytes);
        let hole = hole.ok_or(Shortage::new(Memory::Device, 0, 0))?;
        hole.set(hole.get() - bytes);
        Ok(Piece(hole, bytes))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_array_fits_exactly_when_the_holes_add_up_to_it(
            holes in prop::collection::vec(1usize..64, 1..12), len in 1..100 * MIB, most in MIB..64 * MIB,
        ) {
            let free = holes.iter().sum::<usize>() * MIB;
            let holes: Vec<_> = holes.iter().map(|hole| Cell::new(hole * MIB)).collect();
            match fit(Layout::new(len, 4, most), |bytes| first_fit(&holes, bytes)) {
                Ok((layout, pieces)) => {
                    let expected = (0..len.div_ceil(layout.piece_len())).map(|number| 4 * layout.piece(number).len());
                    prop_assert!(pieces.iter().map(|piece| piece.1).eq(expected));
                    prop_assert!(pieces[0].1 <= 4 * most);
                }
                Err(Error::Exhausted(shortage)) => {
                    prop_assert!(4 * len > free);
                    prop_assert_eq!((shortage.wanted, shortage.available), (4 * len as u64, free as u64));
                }
                Err(other) => prop_assert!(false, "{other}"),
            }
            prop_assert_eq!(holes.iter().map(Cell::get).sum::<usize>(), free);
        }
    }
}
