//! The memory of a launch: foreseen before the call, noted after it, or found to explain a refusal.

use crate::argument::Argument;
use crate::rules::launch::constant_memory::{self, ConstantMemory};
use crate::rules::launch::kernel_stack::{KernelStack, thread_stack};
use crate::rules::launch::local_memory::{self, LaunchStage, LocalMemory};
use crate::rules::launch::private_memory::{self, LaunchAnswer, PrivateMemory};
use crate::rules::launch::wording::{KernelSubject, Occasion};
use crate::state::capacity::{PrivateStorage, ROUNDING};
use crate::state::kernel_facts::MemoryFacts;
use crate::state::objects::{DeviceFacts, Kernel, Memory, Ref};
use crate::state::setting::Setting;
use crate::state::signature;
use crate::sync::once;
use crate::track::holdings;
use crate::{Check, Fault};
use clwhy_api::queries::{CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_PRIVATE_MEM_SIZE};
use clwhy_api::status::CL_OUT_OF_RESOURCES;
use clwhy_api::{Handle, Status};
use clwhy_launch::footprint::{Unread, total};
use clwhy_launch::program::Translation;
use clwhy_launch::signature::{Parameter, Signature, Takes};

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
    #[inline]
    pub fn foresee(self, global: &[u64], local: &[u64]) {
        let own = once(&self.facts().own_local, || self.reported_local());
        let (check, available) = (self.check, self.device.capacity.local);
        if own.saturating_add(self.given_local()) > available.saturating_add(ROUNDING) {
            check.require(self.check_local(LaunchStage::BeforeCall));
        }
        if self.may_take_constant() {
            check.require(self.check_constant_arguments());
        }
        if self.device.real.private_storage == PrivateStorage::Stack {
            self.defer_stack(global, local);
        }
    }

    /// The first launch on a device makes its driver reserve private memory.
    pub fn accepted(self) {
        if self.device.capacity.reserve(0).is_some()
            && holdings::account(self.check).is_some_and(|it| self.facts().is_first_launch_on(it))
            // Without a true figure from the driver, each kernel would have to wait for clang.
            && (self.device.real.reports_private_memory() || self.check.host.rehearsed().is_some())
            && let Some(private) = self.private()
        {
            self.check
                .require(self.check_private(private, LaunchAnswer::Accepted));
        }
    }

    /// What the device lacks for this launch, and what its driver answers to that.
    /// It may wait for clang.
    pub fn shortage(self) -> Option<(Fault, Status)> {
        if let Err(fault) = self.check_limits() {
            return Some((fault, CL_OUT_OF_RESOURCES));
        }
        let status = self.check.status();
        if status.is_some_and(|it| !it.is_resource_error()) {
            return None;
        }
        let private = self.private().filter(|it| *it > 0)?;
        let answer = LaunchAnswer::Refused(status);
        let fault = self.check_private(private, answer).err()?;
        fault.status().map(|status| (fault.into(), status))
    }

    fn check_limits(self) -> Result<(), Fault> {
        self.check_local(match self.check.refused() {
            true => LaunchStage::Refused,
            false => LaunchStage::Rehearsed,
        })?;
        self.check_constant_arguments()?;
        if self.may_take_constant()
            && let subject = self.subject()
            && subject.footprint.certain
        {
            constant_memory::check_tables(&subject, self.device.capacity.constant)?;
        }
        Ok(())
    }

    fn facts(self) -> &'a MemoryFacts {
        &self.kernel.detail.facts.memory
    }

    fn ask(self, query: u32) -> Option<u64> {
        let kernel = self.check.ask(self.kernel.handle());
        kernel.on(self.device.handle).number(query)
    }

    fn subject(self) -> KernelSubject {
        let facts = &self.kernel.facts;
        let read = facts.footprint(self.check.host);
        KernelSubject::new(Occasion::Launch, &facts.name, read)
    }

    /// Without a look at the source.
    fn bare_subject(self) -> KernelSubject {
        let name = &self.kernel.facts.name;
        KernelSubject::new(Occasion::Launch, name, Err(Unread::NoFrontEnd))
    }

    /// A NULL of a handle's size may be a null buffer, and is too small to matter.
    fn local_arguments(self) -> impl Iterator<Item = (u32, u64)> {
        let settings = self.kernel.detail.settings();
        settings.filter_map(|(index, setting)| match setting {
            Setting::Null { size } if size != 8 => Some((index, size)),
            _ => None,
        })
    }

    fn given_local(self) -> u64 {
        if self.kernel.has_plain_arguments() {
            return 0;
        }
        let sizes = self.local_arguments().map(|(_, size)| size);
        sizes.fold(0, u64::saturating_add)
    }

    /// The bytes of the kernel's own arrays. The driver should count the arguments too, but may not.
    fn reported_local(self) -> u64 {
        let reported = self.ask(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or_default();
        reported.checked_sub(self.given_local()).unwrap_or(reported)
    }

    fn check_local(self, stage: LaunchStage) -> Result<(), LocalMemory> {
        let available = self.device.capacity.local;
        let fits = |own: &u64| own.saturating_add(self.given_local()) <= available;
        if stage != LaunchStage::Refused && self.facts().own_local.get().is_some_and(fits) {
            return Ok(());
        }
        let (subject, arguments) = (self.subject(), self.local_arguments().collect());
        local_memory::check_launch(&subject, self.reported_local(), arguments, available, stage)
    }

    #[inline]
    fn may_take_constant(self) -> bool {
        let mentions = |text: &[u8]| text.windows(8).any(|word| word == b"constant");
        let may =
            |it: &Translation| mentions(&it.source) || mentions(&it.options) || it.may_read_files();
        let facts = &self.kernel.facts;
        *once(&facts.memory.may_take_constant, || {
            facts.builds.is_empty() || facts.live_builds().any(|it| may(&it.translation))
        })
    }

    /// Lends `look` the memory object that an argument is set to.
    fn with_memory<R>(
        self,
        setting: Setting,
        look: impl FnOnce(Ref<Memory>) -> Option<R>,
    ) -> Option<R> {
        let Setting::Object { handle, serial } = setting else {
            return None;
        };
        let objects = &self.check.model.objects;
        objects.with(self.check.cache, handle, |object| {
            look(object.filter(|it| it.serial == serial)?.typed()?)
        })
    }

    /// The signature is only waited for once the arguments could be too many or too large.
    fn constant_parameters(self) -> &'a [Argument] {
        let (known, device) = (&self.facts().constant_parameters, &self.device.capacity);
        let is_large =
            |(_, it)| self.with_memory(it, |it| it.buffer_size()) > Some(device.constant);
        let may_exceed = || {
            u64::from(self.kernel.facts.argument_count()) > device.constant_arguments
                || self.kernel.settings().any(is_large)
        };
        if known.get().is_none() && !(self.may_take_constant() && may_exceed()) {
            return &[];
        }
        let is_constant = |(_, it): &(u32, &Parameter)| {
            let mut words = it.declared.split([' ', '*']);
            it.takes == Takes::Buffer && words.any(|word| matches!(word, "constant" | "__constant"))
        };
        let list = |signature: Signature| -> Vec<Argument> {
            let constant = (0..).zip(&signature.parameters).filter(is_constant);
            let argument = |(index, _)| Argument::of(&signature.name, index, Some(&signature));
            constant.map(argument).collect()
        };
        let find = || signature::without_rebuilding(self.check.host, self.kernel);
        once(known, || find().map(list).unwrap_or_default()).as_slice()
    }

    fn check_constant_arguments(self) -> Result<(), ConstantMemory> {
        let (parameters, device) = (self.constant_parameters(), &self.device.capacity);
        let subject = || self.bare_subject();
        constant_memory::check_count(parameters.len() as u64, device.constant_arguments, subject)?;
        let too_large = parameters.iter().find_map(|parameter| {
            self.with_memory(self.kernel.setting(parameter.index)?, |buffer| {
                constant_memory::check_buffer(parameter, buffer, device.constant, subject).err()
            })
        });
        too_large.map_or(Ok(()), Err)
    }

    /// For each work-item. None on a device that has no known limit for it.
    fn private(self) -> Option<u64> {
        self.device.capacity.reserve(0)?;
        if self.device.real.reports_private_memory() {
            return self.ask(CL_KERNEL_PRIVATE_MEM_SIZE);
        }
        Some(*once(&self.facts().private, || {
            let footprint = self.kernel.facts.footprint(self.check.host).ok();
            let certain = footprint.filter(|it| it.certain);
            certain.map_or(0, |it| total(&it.private))
        }))
    }

    fn check_private(self, private: u64, answer: LaunchAnswer) -> Result<(), PrivateMemory> {
        // The buffers that the device holds, with those that the launch adds.
        let held = holdings::demand(self.check).map_or(0, |it| {
            it.account.committed.now().saturating_add(it.fresh_bytes())
        });
        let device = &self.device.capacity;
        private_memory::check(device, private, held, answer, || self.subject())
    }

    /// The clwhy process reads the kernel's source only if the program crashes during the launch.
    fn defer_stack(self, global: &[u64], local: &[u64]) {
        let items = |sizes: &[u64]| sizes.iter().copied().fold(1, u64::saturating_mul);
        let group = match local {
            [] => (items(global).checked_next_power_of_two())
                .unwrap_or(u64::MAX)
                .min(self.device.real.largest_group)
                .min(self.device.capacity.largest_group),
            local => items(local),
        };
        let facts = &self.kernel.facts;
        self.check.defer(("stack", facts.identity, group), || {
            let (builds, group) = (facts.build_ids.clone(), group.min(items(global)));
            let stack = thread_stack(self.check.host.stack_limit());
            KernelStack::unconfirmed(self.bare_subject(), builds, group, local.is_empty(), stack)
        });
    }
}
