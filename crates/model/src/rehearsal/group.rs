//! The sizes of work-group that a device takes.

use clwhy_api::Status;
use clwhy_api::status::{CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupLimits {
    items: u64,
    sides: [u64; 3],
}

impl GroupLimits {
    /// What is not stated is not limited.
    pub fn new(items: Option<u64>, sides: &[u64]) -> Self {
        let items = items.unwrap_or(u64::MAX);
        let side = |index| sides.get(index).map_or(items, |it: &u64| items.min(*it));
        let sides = std::array::from_fn(side);
        Self { items, sides }
    }

    /// The groups that both take.
    pub fn and(self, other: Self) -> Self {
        Self {
            items: self.items.min(other.items),
            sides: std::array::from_fn(|index| self.sides[index].min(other.sides[index])),
        }
    }

    pub fn refusal(self, group: &[u64]) -> Option<Status> {
        if group.iter().copied().fold(1, u64::saturating_mul) > self.items {
            return Some(CL_INVALID_WORK_GROUP_SIZE);
        }
        let mut sides = group.iter().zip(self.sides);
        (sides.any(|(size, most)| *size > most)).then_some(CL_INVALID_WORK_ITEM_SIZE)
    }

    /// A group that divides the launch, as wide as it can be in the first dimension.
    pub fn choose(self, global: &[u64]) -> Vec<u64> {
        let mut room = self.items;
        let side = |(size, most): (&u64, u64)| {
            let mut candidates = (1..=room.min(most).min(*size)).rev();
            let side = candidates.find(|it| size.is_multiple_of(*it)).unwrap_or(1);
            room /= side;
            side
        };
        global.iter().zip(self.sides).map(side).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn the_product_is_judged_before_the_sides() {
        let limits = GroupLimits::new(Some(1024), &[1024, 1024, 64]);
        assert_eq!(limits.refusal(&[4, 4, 64]), None);
        assert_eq!(limits.refusal(&[1, 1, 65]), Some(CL_INVALID_WORK_ITEM_SIZE));
        assert_eq!(limits.refusal(&[2048]), Some(CL_INVALID_WORK_GROUP_SIZE));
        assert_eq!(
            limits.refusal(&[1 << 32; 2]),
            Some(CL_INVALID_WORK_GROUP_SIZE)
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn a_chosen_group_divides_the_launch_and_suits_both_devices(
            global in vec(prop_oneof![1..5000u64, (0..40u32).prop_map(|it| 1 << it), 1..u64::MAX], 1..=3),
            devices in vec((1..5000u64, vec(1..5000u64, 0..=3)), 2),
        ) {
            let [a, b] = [0, 1].map(|it| GroupLimits::new(Some(devices[it].0), &devices[it].1));
            let group = a.and(b).choose(&global);
            prop_assert_eq!(group.len(), global.len());
            prop_assert!(global.iter().zip(&group).all(|(size, side)| size % side == 0));
            prop_assert_eq!((a.refusal(&group), b.refusal(&group)), (None, None));
            if a.and(b).refusal(&global).is_none() {
                prop_assert_eq!(group, global);
            }
        }
    }
}
