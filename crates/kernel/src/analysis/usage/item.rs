//! The work-items of a launch that are traced, and what the work-item functions tell them.

use clwhy_launch::Launch;
use itertools::Itertools;

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub launch: &'a Launch,
    /// Counted from the launch's offset.
    position: [u64; 3],
}

impl<'a> Item<'a> {
    /// The first, then the middle one, the last before any padding, and the last.
    pub fn samples(launch: &'a Launch) -> Vec<Self> {
        let range = &launch.range;
        if range.global.contains(&0) {
            return Vec::new();
        }
        let middle = range.global.map(|size| size / 2);
        let last = range.global.map(|size| size - 1);
        let positions = [[0; 3], middle, range.last_before_padding(), last];
        let items = positions.into_iter().unique();
        items.map(|position| Self { launch, position }).collect()
    }

    /// How many work-items come before it, row by row.
    pub fn rank(&self) -> u64 {
        let axes = self.position.iter().zip(self.launch.range.global).rev();
        axes.fold(0, |rank: u64, (position, size)| {
            rank.saturating_mul(size).saturating_add(*position)
        })
    }

    pub fn global_id(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.position[axis].wrapping_add(self.launch.range.offset[axis]))
    }

    /// None for another function, or where the driver decides.
    pub fn answer(&self, function: &str, axis: Option<u64>) -> Option<u64> {
        let range = &self.launch.range;
        if function == "get_work_dim" {
            return Some(range.dimensions as u64);
        }
        let axis = axis.filter(|axis| *axis < 3)? as usize;
        let (position, size) = (self.position[axis], range.global[axis]);
        let chosen = range.local.map(|local| local[axis]);
        let group = chosen.or((size == 1).then_some(1)).filter(|it| *it > 0);
        match function {
            "get_global_id" => Some(self.global_id()[axis]),
            "get_global_size" => Some(size),
            "get_global_offset" => Some(range.offset[axis]),
            "get_local_id" | "get_group_id" if position == 0 => Some(0),
            "get_local_id" => Some(position % group?),
            "get_group_id" => Some(position / group?),
            "get_num_groups" => Some(size.div_ceil(group?)),
            "get_enqueued_local_size" => group,
            "get_local_size" => Some(group?.min(size - position / group? * group?)),
            _ => None,
        }
    }
}
