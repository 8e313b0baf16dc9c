//! The private memory of a launch.

use super::LaunchMemory;
use crate::rules::launch::kernel_stack::{KernelStack, thread_stack};
use crate::rules::launch::private_memory::{PrivateExcess, PrivateMemory};
use crate::state::capacity::PrivateStorage;
use crate::sync::once;
use crate::track::holdings;
use crate::{Fault, FaultClass};
use clwhy_api::Status;
use clwhy_api::queries::CL_KERNEL_PRIVATE_MEM_SIZE;
use clwhy_api::status::CL_OUT_OF_HOST_MEMORY;
use clwhy_launch::footprint::total;
use std::sync::atomic::Ordering::Relaxed;

impl LaunchMemory<'_> {
    /// The first launch on a device makes its driver reserve private memory.
    pub fn accepted(self) -> Option<()> {
        self.device.capacity.reserve(0)?;
        let bit = 1 << holdings::account(self.check)?.index.min(63);
        let devices = &self.memory_facts().accepted_on;
        (devices.load(Relaxed) & bit == 0 && devices.fetch_or(bit, Relaxed) & bit == 0)
            .then_some(())?;
        // Without a true figure from the driver, each kernel would have to wait for clang.
        (self.device.real.reports_private_memory() || self.check.host.rehearsed().is_some())
            .then_some(())?;
        let (private, held) = (self.private()?, self.held());
        let excess = match PrivateExcess::of(&self.device.capacity, private, held)? {
            // The driver can move buffers out of the way.
            PrivateExcess::BesideBuffers => PrivateExcess::Large,
            excess => excess,
        };
        let class = match excess {
            PrivateExcess::Large => FaultClass::Harmless,
            _ => FaultClass::Likely,
        };
        self.check
            .raise_as(class, self.private_fault(private, held, excess));
        Some(())
    }

    /// For each work-item. None on a device that has no known limit for it.
    fn private(self) -> Option<u64> {
        self.device.capacity.reserve(0)?;
        if self.device.real.reports_private_memory() {
            return self.ask(CL_KERNEL_PRIVATE_MEM_SIZE);
        }
        Some(*once(&self.memory_facts().private, || {
            let footprint = self.kernel.facts.footprint(self.check.host).ok();
            footprint
                .filter(|it| it.certain)
                .map_or(0, |it| total(&it.private))
        }))
    }

    /// The buffers that the device holds, with those that the launch adds.
    fn held(self) -> u64 {
        let demand = holdings::demand(self.check);
        demand.map_or(0, |it| {
            it.account.committed.now().saturating_add(it.fresh_bytes())
        })
    }

    fn private_fault(self, private: u64, held: u64, excess: PrivateExcess) -> Fault {
        let (subject, device) = (self.subject(), self.device.capacity.clone());
        PrivateMemory {
            subject,
            device,
            private,
            held,
            excess,
        }
        .into()
    }

    pub(super) fn private_shortage(self) -> Option<(Fault, Status)> {
        (self.check.status())
            .is_none_or(Status::is_resource_error)
            .then_some(())?;
        let (device, private) = (&self.device.capacity, self.private().filter(|it| *it > 0)?);
        let held = self.held();
        // On NVIDIA, a buffer that finds no room has another status.
        let is_telling = device.private_storage == PrivateStorage::Nvidia
            && self.check.refused_with(CL_OUT_OF_HOST_MEMORY);
        let excess = match PrivateExcess::of(device, private, held)? {
            PrivateExcess::Large if is_telling && held <= device.global => PrivateExcess::Refused,
            excess => excess,
        };
        let status = excess.status(device)?;
        Some((self.private_fault(private, held, excess), status))
    }

    /// The clwhy process reads the kernel's source only if the program crashes during the launch.
    pub(super) fn leave_word_for_a_crash(self, global: &[u64], local: &[u64]) {
        let items = |sizes: &[u64]| sizes.iter().copied().fold(1, u64::saturating_mul);
        let group = match local {
            [] => items(global)
                .checked_next_power_of_two()
                .unwrap_or(u64::MAX)
                .min(self.device.real.largest_group)
                .min(self.device.capacity.largest_group),
            local => items(local),
        };
        let facts = &self.kernel.facts;
        self.check
            .defer(("stack", facts.identity, group), || KernelStack {
                subject: self.bare_subject(),
                builds: facts.build_ids.clone(),
                group: group.min(items(global)),
                driver_chooses: local.is_empty(),
                stack: thread_stack(self.check.host.stack_limit()),
            });
    }
}
