//! What a kernel needs of a device before any argument is set.

use crate::rules::launch::constant_memory::{ConstantMemory, Excess};
use crate::rules::launch::kernel_stack::{self, KernelStack};
use crate::rules::launch::local_memory::LocalMemory;
use crate::rules::launch::private_memory::{PrivateExcess, PrivateMemory};
use crate::rules::launch::wording::Subject;
use crate::rules::launch::work_group_size::WorkGroupSize;
use crate::state::capacity::{Capacity, PrivateStorage, ROUNDING, Reservation};
use crate::{Fault, FaultClass};
use clwhy_launch::footprint::total;
use serde::{Deserialize, Serialize};

/// What a driver says of a kernel that it has built.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reported {
    pub private: Option<u64>,
    pub local: Option<u64>,
    pub largest_group: Option<u64>,
    pub group_multiple: Option<u64>,
    pub required_group: Option<[u64; 3]>,
    /// The `RLIMIT_STACK` that it runs under.
    pub stack_limit: Option<u64>,
}

pub struct Needs<'a> {
    pub subject: Subject,
    pub device: &'a Capacity,
    /// None for a device that is only described.
    pub reported: Option<Reported>,
}

impl<'a> Needs<'a> {
    pub fn new(subject: Subject, device: &'a Capacity, reported: Option<Reported>) -> Self {
        Self {
            subject,
            device,
            reported,
        }
    }

    fn was_read(&self) -> bool {
        self.subject.unread.is_none()
    }

    /// For each work-item. None if neither the driver nor the source tells.
    pub fn private(&self) -> Option<u64> {
        let reported = self.reported.as_ref().and_then(|it| it.private);
        let read = self
            .was_read()
            .then(|| total(&self.subject.footprint.private));
        reported
            .filter(|_| self.device.reports_private_memory())
            .or(read)
    }

    pub fn reservation(&self) -> Option<Reservation> {
        self.device.reserve(self.private().filter(|it| *it > 0)?)
    }

    /// Of the kernel's own arrays.
    pub fn local(&self) -> u64 {
        let read = total(&self.subject.footprint.local);
        match self.reported.as_ref().and_then(|it| it.local) {
            Some(reported) if reported.abs_diff(read) > ROUNDING => reported,
            _ => read,
        }
    }

    pub fn constant(&self) -> Option<u64> {
        self.was_read()
            .then(|| total(&self.subject.footprint.constant))
    }

    pub fn required_group(&self) -> Option<[u64; 3]> {
        match &self.reported {
            Some(reported) => reported.required_group,
            None => self.subject.footprint.required_group,
        }
    }

    /// The stack that a work-group runs on, where the driver uses one.
    pub fn stack(&self) -> Option<u64> {
        let reported = self
            .reported
            .as_ref()
            .filter(|_| self.device.private_storage == PrivateStorage::Stack)?;
        Some(kernel_stack::thread_stack(reported.stack_limit))
    }

    /// The most work-items in a group that the driver accepts.
    pub fn accepted_group(&self) -> u64 {
        let kernels = self.reported.as_ref().and_then(|it| it.largest_group);
        kernels.unwrap_or(u64::MAX).min(self.device.largest_group)
    }

    /// The most that also fit on the stack.
    pub fn largest_group(&self) -> u64 {
        let on_stack = self.stack().zip(self.private());
        let on_stack = on_stack.map(|(stack, private)| kernel_stack::largest_group(stack, private));
        on_stack.unwrap_or(u64::MAX).min(self.accepted_group())
    }

    pub(super) fn private_fault(&self) -> Option<Fault> {
        let private = self.private()?;
        let excess = PrivateExcess::of(self.device, private, 0)?;
        let (subject, device) = (self.subject.clone(), self.device.clone());
        Some(
            PrivateMemory {
                subject,
                device,
                private,
                held: 0,
                excess,
            }
            .into(),
        )
    }

    pub(super) fn local_fault(&self) -> Option<Fault> {
        let fault = LocalMemory {
            subject: self.subject.clone(),
            own: self.local(),
            arguments: Vec::new(),
            available: self.device.local,
        };
        fault.is_short().then(|| fault.into())
    }

    pub(super) fn constant_fault(&self) -> Option<Fault> {
        let count = self.subject.footprint.constant_parameters.len() as u64;
        let (excess, limit) = match self.device {
            device if self.constant()? > device.constant => (Excess::Tables, device.constant),
            device if count > device.constant_arguments => {
                (Excess::Arguments(count), device.constant_arguments)
            }
            _ => return None,
        };
        let subject = self.subject.clone();
        Some(
            ConstantMemory {
                subject,
                excess,
                limit,
            }
            .into(),
        )
    }

    fn required_items(&self) -> Option<u64> {
        Some(
            self.required_group()?
                .into_iter()
                .fold(1, u64::saturating_mul),
        )
    }

    fn group_fault(&self) -> Option<Fault> {
        // NVIDIA runs groups above the limit that it states for a kernel, and AMD above the device's.
        let kernels = self.reported.as_ref().and_then(|it| it.largest_group);
        let limit = kernels.unwrap_or(0).max(self.device.largest_group);
        let fault = WorkGroupSize::Required {
            subject: Box::new(self.subject.clone()),
            required: self.required_group()?,
            limit,
        };
        (self.required_items()? > limit).then(|| fault.into())
    }

    fn stack_fault(&self) -> Option<Fault> {
        let fault = KernelStack {
            subject: self.subject.clone(),
            builds: Vec::new(),
            group: self.required_items().unwrap_or(1),
            driver_chooses: false,
            stack: self.stack()?,
        };
        (self.was_read() && fault.overflows()).then(|| fault.into())
    }

    /// Each as sure as its figures are.
    pub fn faults(&self) -> Vec<(Fault, FaultClass)> {
        let is_built = self.reported.is_some();
        let (read_surely, counted) = (
            self.subject.footprint.certain,
            self.device.reports_private_memory(),
        );
        let faults = [
            (self.private_fault(), read_surely || is_built && counted),
            (self.local_fault(), read_surely || is_built),
            // A driver that minds would have refused the build.
            (self.constant_fault(), read_surely && !is_built),
            (self.group_fault(), read_surely || is_built),
            (self.stack_fault(), read_surely && self.largest_group() == 0),
        ];
        let weigh = |(fault, is_sure): (Option<Fault>, bool)| {
            let class = match fault.as_ref()?.class() {
                FaultClass::Harmless => FaultClass::Harmless,
                _ if is_sure => FaultClass::Wrong,
                _ => FaultClass::Likely,
            };
            Some((fault?, class))
        };
        faults.into_iter().filter_map(weigh).collect()
    }
}
