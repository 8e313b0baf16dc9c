//! How an array's elements reach a run of the kernel: in place, or by way of a scratch buffer.

use crate::arg::Access;
use crate::cl::{Batch, Buffer};
use crate::error::Result;
use crate::memory::push;
use crate::raw::RawArray;
use crate::window::Window;
use std::ops::Range;

pub struct Operand<'a> {
    pub array: &'a RawArray,
    pub access: Access,
    pub scratch: &'a Buffer,
}

impl Operand<'_> {
    /// A run in place spoils the elements that it sees and does not keep.
    pub fn save_edges(&self, batch: &mut Batch, window: &Window) -> Result<()> {
        self.edges(window)
            .try_for_each(|(edge, at)| self.array.copy_out(batch, edge, self.scratch, at))
    }

    pub fn restore_edges(&self, batch: &mut Batch, window: &Window) -> Result<()> {
        self.edges(window)
            .try_for_each(|(edge, at)| self.array.copy_in(batch, edge, self.scratch, at))
    }

    pub fn gather(&self, batch: &mut Batch, window: &Window) -> Result<()> {
        if window.access(self.access) == Access::Write {
            return Ok(());
        }
        self.array
            .copy_out(batch, window.seen.clone(), self.scratch, 0)
    }

    pub fn scatter(&self, batch: &mut Batch, window: &Window) -> Result<()> {
        if self.access == Access::Read {
            return Ok(());
        }
        self.array
            .copy_in(batch, window.kept.clone(), self.scratch, window.lead())
    }

    /// The edges whose old values are still needed, each with its place in the scratch buffer.
    fn edges(&self, window: &Window) -> impl Iterator<Item = (Range<usize>, usize)> {
        let Window { seen, kept, .. } = window;
        let edges = [
            (seen.start..kept.start, 0),
            (kept.end..seen.end, window.lead()),
        ];
        let are_needed = window.access(self.access) == Access::Both;
        are_needed.then_some(edges).into_iter().flatten()
    }
}

/// A buffer that starts with a window's first element.
pub enum View<'a> {
    Piece(&'a Buffer),
    Part(Buffer),
}

impl View<'_> {
    pub fn buffer(&self) -> &Buffer {
        match self {
            Self::Piece(buffer) => buffer,
            Self::Part(buffer) => buffer,
        }
    }
}

/// For each window in turn, a view of each array.
pub fn views<'a>(arrays: &[(&'a RawArray, Access)], windows: &[Window]) -> Result<Vec<View<'a>>> {
    let mut views = Vec::new();
    for Window { seen, .. } in windows {
        for (array, _) in arrays {
            let (number, bytes) = array.layout.locate(seen.start, seen.len());
            let piece = array.buffer(number).expect("a window lies in a piece");
            let view = match bytes.start {
                0 => View::Piece(piece),
                _ => View::Part(piece.part(bytes)?),
            };
            push(&mut views, view)?;
        }
    }
    Ok(views)
}
