//! What a kernel's source tells of a launch's speed, and changed sources to time against it.

use crate::lint::Spot;
use crate::program::StandaloneSource;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default)]
pub struct Examination {
    /// The arguments through which the kernel never writes.
    pub unwritten: Vec<u32>,
    /// Whether what a work-item does can depend on its group.
    pub knows_groups: bool,
    /// The most that the launch reads and writes, if its addresses are known.
    pub moved_bytes: Option<u64>,
    pub experiments: Vec<Experiment>,
}

#[derive(Debug)]
pub struct Experiment {
    pub change: SourceChange,
    pub source: StandaloneSource,
    /// The place that suggests it.
    pub spot: Spot,
}

#[derive(Debug)]
pub enum SourceChange {
    /// So many literals of type `double` are floats.
    FloatLiterals { count: usize, first: String },
    /// Dimensions 0 and 1 have changed places, and must in the launch too.
    SwappedDimensions(Scatter),
    /// The buffers are read as if they were transposed so.
    Interleaved(Scatter, Vec<Transposition>),
    /// The private array keeps only two elements, so the results are wrong.
    ShrunkArray { name: String, bytes: u64 },
}

/// An access at which neighbouring work-items are far apart.
#[derive(Clone, Debug)]
pub struct Scatter {
    pub parameter: String,
    /// In bytes.
    pub step: u64,
    pub element: u64,
}

/// A buffer's whole rows, stored column by column. The bytes after them stay where they are.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Transposition {
    pub argument: u32,
    /// In bytes.
    pub element: u64,
    pub columns: u64,
    pub rows: u64,
}

impl Transposition {
    pub fn reversed(self) -> Self {
        Self {
            columns: self.rows,
            rows: self.columns,
            ..self
        }
    }

    /// Bytes that are too few for the rows stay as they are.
    pub fn apply(&self, bytes: &mut [u8]) {
        let [element, columns, rows] =
            [self.element, self.columns, self.rows].map(|it| it as usize);
        let Some(matrix) = bytes.get_mut(..element * columns * rows) else {
            return;
        };
        for (index, value) in matrix.to_vec().chunks_exact(element).enumerate() {
            let to = (index % columns * rows + index / columns) * element;
            matrix[to..to + element].copy_from_slice(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_transposition_puts_rows_side_by_side_and_can_be_undone(
            element in 1..5u64, columns in 1..6u64, rows in 2..6u64, rest in 0..9u64,
        ) {
            let transposition = Transposition { argument: 0, element, columns, rows };
            let original = Vec::from_iter((0..element * columns * rows + rest).map(|it| it as u8));
            let mut bytes = original.clone();
            transposition.apply(&mut bytes);
            prop_assert_eq!(u64::from(bytes[element as usize]), element * columns);
            transposition.reversed().apply(&mut bytes);
            prop_assert_eq!(bytes, original);
        }
    }
}
