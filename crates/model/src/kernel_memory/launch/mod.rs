//! The memory of a launch: foreseen before the call, noted after it, or found to explain a refusal.

mod constant;
mod local;
mod private;

use crate::rules::launch::wording::{Occasion, Subject};
use crate::state::capacity::{PrivateStorage, ROUNDING};
use crate::state::kernel_facts::MemoryFacts;
use crate::state::objects::{DeviceFacts, Kernel, Ref};
use crate::sync::once;
use crate::{Check, Fault};
use clwhy_api::status::CL_OUT_OF_RESOURCES;
use clwhy_api::{Handle, Status};
use clwhy_launch::footprint::Unread;

#[derive(Clone, Copy)]
pub struct LaunchMemory<'a> {
    pub check: &'a Check<'a>,
    pub kernel: Ref<'a, Kernel>,
    pub device: &'a DeviceFacts,
}

impl<'a> LaunchMemory<'a> {
    /// Of a call that launches the kernel with this handle.
    pub fn of(check: &'a Check<'a>, kernel: Handle) -> Option<Self> {
        Some(Self {
            check,
            kernel: check.get::<Kernel>(kernel)?,
            device: check.queue()?.device(check.host)?,
        })
    }

    /// PoCL accepts too much local memory and then aborts, so this cannot wait for its answer.
    pub fn foresee(self, global: &[u64], local: &[u64]) {
        let needed = once(&self.memory_facts().own_local, || self.reported_local())
            .saturating_add(self.given_local());
        if needed > self.device.capacity.local.saturating_add(ROUNDING)
            && let Some(fault) = self.local_shortage(false)
        {
            self.check.raise(fault);
        }
        if let Some(fault) = self.constant_arguments() {
            self.check.raise(fault);
        }
        if self.device.real.private_storage == PrivateStorage::Stack {
            self.leave_word_for_a_crash(global, local);
        }
    }

    /// What the device lacks for this launch, and what its driver answers to that.
    /// It may wait for clang.
    pub fn shortage(self) -> Option<(Fault, Status)> {
        let limits = || {
            self.local_shortage(true)
                .or_else(|| self.constant_arguments())
                .or_else(|| self.constant_tables())
        };
        limits()
            .map(|fault| (fault, CL_OUT_OF_RESOURCES))
            .or_else(|| self.private_shortage())
    }

    fn memory_facts(self) -> &'a MemoryFacts {
        &self.kernel.detail.facts.memory
    }

    fn ask(self, query: u32) -> Option<u64> {
        let kernel = self.check.ask(self.kernel.handle());
        kernel.on(self.device.handle).number(query)
    }

    fn subject(self) -> Subject {
        let facts = &self.kernel.facts;
        Subject::new(
            Occasion::Launch,
            &facts.name,
            facts.footprint(self.check.host),
        )
    }

    /// Without a look at the source.
    fn bare_subject(self) -> Subject {
        Subject::new(
            Occasion::Launch,
            &self.kernel.facts.name,
            Err(Unread::NoFrontEnd),
        )
    }
}
