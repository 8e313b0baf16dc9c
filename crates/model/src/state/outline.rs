//! A launch as far as its kernel's slots tell, which takes no lock and no lookup.

use super::kernel_facts::KernelFacts;
use super::setting::{Setting, SettingSlot};
use clwhy_launch::{Launch, NdRange};
use smallvec::SmallVec;

pub struct LaunchOutline {
    range: NdRange,
    slots: SmallVec<[[u64; 2]; 6]>,
}

impl LaunchOutline {
    #[inline]
    pub fn new(range: NdRange, slots: &[SettingSlot]) -> Self {
        let slots = slots.iter().map(SettingSlot::words).collect();
        Self { range, slots }
    }

    /// A value that is not of 4 or 8 bytes is unknown.
    pub fn of(&self, kernel: &KernelFacts) -> Launch {
        let settings = self.slots.iter().map(|it| Setting::from(*it));
        Launch {
            kernel: kernel.name.clone(),
            range: self.range,
            arguments: settings.map(|it| it.passed().into()).collect(),
            exec_info: Vec::new(),
        }
    }
}
