//! The work-items of a launch.

use serde::{Deserialize, Serialize};

/// Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NdRange {
    pub dimensions: usize,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// None if the driver chooses.
    pub local: Option<[u64; 3]>,
}

/// That of `clEnqueueTask`.
impl Default for NdRange {
    fn default() -> Self {
        Self {
            dimensions: 1,
            offset: [0; 3],
            global: [1; 3],
            local: Some([1; 3]),
        }
    }
}

impl NdRange {
    pub fn work_items(&self) -> u64 {
        self.global.into_iter().fold(1, u64::saturating_mul)
    }

    pub fn group_size(&self) -> Option<u64> {
        Some(self.local?.into_iter().fold(1, u64::saturating_mul))
    }

    /// The global id of the work-item at this position, counted along dimension 0 first.
    pub fn global_id(&self, position: u64) -> [u64; 3] {
        let [width, height, _] = self.global.map(|size| size.max(1));
        let row = position / width;
        let within = [position % width, row % height, row / height];
        [0, 1, 2].map(|axis| within[axis].wrapping_add(self.offset[axis]))
    }

    /// The reverse of [`Self::global_id`]. None for an id outside the launch.
    pub fn position(&self, id: [u64; 3]) -> Option<u64> {
        (0..3).rev().try_fold(0u64, |position, axis| {
            let within = id[axis]
                .checked_sub(self.offset[axis])
                .filter(|it| *it < self.global[axis])?;
            position.checked_mul(self.global[axis])?.checked_add(within)
        })
    }

    /// Launches are rounded up to whole work-groups, and the work-items past the data may compute
    /// on anything. This is the last one, counted from the offset, that cannot be among them.
    pub fn last_before_padding(&self) -> [u64; 3] {
        let usual = if self.dimensions == 1 { 256 } else { 32 };
        std::array::from_fn(|axis| match (self.local, self.global[axis]) {
            (Some(local), size) => size.saturating_sub(local[axis]),
            // With no group size to fit, a launch is hardly padded to twice its size.
            (None, size) => size.saturating_sub(usual).max(size / 2),
        })
    }
}
