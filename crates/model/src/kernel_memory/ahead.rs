//! What a kernel needs of a device before any argument is set.

use crate::rules::launch::private_memory::{self, LaunchAnswer};
use crate::rules::launch::wording::KernelSubject;
use crate::rules::launch::{constant_memory, kernel_stack, local_memory, work_group_size};
use crate::state::capacity::{Capacity, PrivateStorage, ROUNDING, Reservation};
use crate::{Fault, FaultClass};
use clwhy_launch::footprint::{Footprint, total};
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
    pub subject: KernelSubject,
    pub device: &'a Capacity,
    /// None for a device that is only described.
    pub reported: Option<Reported>,
}

impl<'a> Needs<'a> {
    pub fn new(subject: KernelSubject, device: &'a Capacity, reported: Option<Reported>) -> Self {
        Self {
            subject,
            device,
            reported,
        }
    }

    /// None if the source was not read.
    fn footprint(&self) -> Option<&Footprint> {
        (self.subject.unread.is_none()).then_some(&self.subject.footprint)
    }

    /// For each work-item. None if neither the driver nor the source tells.
    pub fn private(&self) -> Option<u64> {
        let reported = self.reported.as_ref().and_then(|it| it.private);
        let trusted = reported.filter(|_| self.device.reports_private_memory());
        trusted.or(self.footprint().map(|it| total(&it.private)))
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
        self.footprint().map(|it| total(&it.constant))
    }

    pub fn required_group(&self) -> Option<[u64; 3]> {
        match &self.reported {
            Some(reported) => reported.required_group,
            None => self.subject.footprint.required_group,
        }
    }

    /// The stack that a work-group runs on, where the driver uses one.
    fn stack(&self) -> Option<u64> {
        let has_stack = self.device.private_storage == PrivateStorage::Stack;
        let reported = self.reported.as_ref().filter(|_| has_stack)?;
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

    pub(super) fn check_private(&self) -> Result<(), Fault> {
        if let Some(private) = self.private() {
            let answer = LaunchAnswer::NotLaunched;
            private_memory::check(self.device, private, 0, answer, || self.subject.clone())?;
        }
        Ok(())
    }

    pub(super) fn check_local(&self) -> Result<(), Fault> {
        let (own, available) = (self.local(), self.device.local);
        local_memory::check(&self.subject, own, Vec::new(), available).map_err(Fault::from)
    }

    pub(super) fn check_constant(&self) -> Result<(), Fault> {
        let (subject, device) = (&self.subject, self.device);
        constant_memory::check_tables(subject, device.constant)?;
        let count = subject.footprint.constant_parameters.len() as u64;
        let limit = device.constant_arguments;
        constant_memory::check_count(count, limit, || subject.clone()).map_err(Fault::from)
    }

    fn check_group(&self) -> Result<(), Fault> {
        // NVIDIA runs groups above the limit that it states for a kernel.
        let kernels = self.reported.as_ref().and_then(|it| it.largest_group);
        let limit = kernels
            .unwrap_or(0)
            .max(self.device.largest_group)
            .max(self.device.largest_required_group);
        if let Some(required) = self.required_group() {
            work_group_size::check_required(&self.subject, required, limit)?;
        }
        Ok(())
    }

    fn check_stack(&self) -> Result<(), Fault> {
        let sides = self.required_group().into_iter().flatten();
        if let Some(stack) = self.stack() {
            kernel_stack::check(&self.subject, sides.fold(1, u64::saturating_mul), stack)?;
        }
        Ok(())
    }

    /// Each as sure as its figures are.
    pub fn faults(&self) -> Vec<(Fault, FaultClass)> {
        let (is_built, read_surely) = (self.reported.is_some(), self.subject.footprint.certain);
        let is_counted = is_built && self.device.reports_private_memory();
        let checks = [
            (self.check_private(), read_surely || is_counted),
            (self.check_local(), read_surely || is_built),
            // A driver that minds would have refused the build.
            (self.check_constant(), read_surely && !is_built),
            (self.check_group(), read_surely || is_built),
            (self.check_stack(), read_surely && self.largest_group() == 0),
        ];
        let classify = |(checked, is_sure): (Result<(), Fault>, bool)| {
            let fault = checked.err()?;
            let class = match fault.class() {
                FaultClass::Harmless => FaultClass::Harmless,
                _ if is_sure => FaultClass::Wrong,
                _ => FaultClass::Likely,
            };
            Some((fault, class))
        };
        checks.into_iter().filter_map(classify).collect()
    }
}
