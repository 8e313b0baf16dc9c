//! A launch as far as its kernel's slots tell, which takes no lock and no lookup.

use super::kernel_facts::KernelFacts;
use super::setting::{Setting, SettingSlot};
use clwhy_launch::Passed;
use clwhy_launch::{Launch, NdRange};
use smallvec::SmallVec;
use std::sync::OnceLock;

pub struct LaunchOutline {
    range: NdRange,
    slots: SmallVec<[[u64; 2]; 8]>,
    hash: OnceLock<u64>,
}

impl LaunchOutline {
    #[inline]
    pub fn new(range: NdRange, slots: &[SettingSlot]) -> Self {
        let slots = slots.iter().map(SettingSlot::words).collect();
        Self {
            range,
            slots,
            hash: OnceLock::new(),
        }
    }

    fn passed(&self) -> impl Iterator<Item = Passed> {
        self.slots.iter().map(|it| Setting::from(*it).passed())
    }

    pub fn hash_of_numbers(&self) -> u64 {
        *(self.hash).get_or_init(|| clwhy_launch::hash_of_numbers(&self.range, self.passed()))
    }

    /// A value that is not of 4 or 8 bytes is unknown.
    pub fn of(&self, kernel: &KernelFacts) -> Launch {
        Launch {
            kernel: kernel.name.clone(),
            range: self.range,
            arguments: self.passed().map(Into::into).collect(),
            exec_info: Vec::new(),
        }
    }
}
