//! The memory of a launch: foreseen before the call, noted after it, or found to explain a refusal.

use super::{Keeper, Occasion, Subject};
use crate::argument::Argument;
use crate::argument::signature::{self, once};
use crate::objects::{DeviceFacts, Kernel, Layout, Memory, Ref, Setting};
use crate::rules::launch::constant_memory::{ConstantMemory, Excess};
use crate::rules::launch::kernel_stack::{KernelStack, thread_stack};
use crate::rules::launch::local_memory::{LocalMemory, own_share};
use crate::rules::launch::private_memory::{PrivateMemory, Trouble};
use crate::{Check, Fault, Stance};
use clwhy_api::footprint::{Unread, total};
use clwhy_api::queries::*;
use clwhy_api::signature::{Parameter, Signature, Takes};
use clwhy_api::status::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};
use clwhy_api::{Handle, Status};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A driver's figure for local memory may exceed the kernel's by a few bytes of its own.
pub(super) const ROUNDING: u64 = 16;

/// What launches of a kernel remember.
#[derive(Default)]
pub struct Learnt {
    own_local: OnceLock<u64>,
    private: OnceLock<u64>,
    /// Whether the source can have a `constant` parameter at all.
    may_take_constant: OnceLock<bool>,
    constant_parameters: OnceLock<Vec<Argument>>,
    /// A bit for each device that has accepted a launch.
    accepted_on: AtomicU64,
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub check: &'a Check<'a>,
    pub kernel: Ref<'a, Kernel>,
    pub device: &'a DeviceFacts,
}

impl<'a> Launch<'a> {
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
        let needed = once(&self.learnt().own_local, || self.reported_local())
            .saturating_add(self.given_local());
        if needed > self.device.capacity.local.saturating_add(ROUNDING)
            && let Some(fault) = self.local_shortage(false)
        {
            self.check.raise(fault);
        }
        if let Some(fault) = self.constant_arguments() {
            self.check.raise(fault);
        }
        if self.device.real.keeper == Keeper::Stack {
            self.leave_word_for_a_crash(global, local);
        }
    }

    /// The first launch on a device makes its driver reserve private memory.
    pub fn accepted(self) -> Option<()> {
        self.device.capacity.reserve(0)?;
        let bit = 1 << self.check.account()?.index.min(63);
        let devices = &self.learnt().accepted_on;
        (devices.load(Relaxed) & bit == 0 && devices.fetch_or(bit, Relaxed) & bit == 0)
            .then_some(())?;
        // Without a true figure from the driver, each kernel would have to wait for clang.
        (self.device.real.reports_private_memory() || self.check.host.rehearsed().is_some())
            .then_some(())?;
        let (private, held) = (self.private()?, self.held());
        let trouble = match Trouble::of(&self.device.capacity, private, held)? {
            // The driver can move buffers out of the way.
            Trouble::BesideBuffers => Trouble::Large,
            trouble => trouble,
        };
        let stance = match trouble {
            Trouble::Large => Stance::Harmless,
            _ => Stance::Likely,
        };
        self.check
            .raise_as(stance, self.private_fault(private, held, trouble));
        Some(())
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

    fn learnt(self) -> &'a Learnt {
        &self.kernel.detail.facts.memory
    }

    fn ask(self, query: u32) -> Option<u64> {
        let kernel = self.check.host.ask(self.kernel.handle());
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

    /// A NULL of a handle's size may be a null buffer, and is too small to matter.
    fn local_arguments(self) -> impl Iterator<Item = (u32, u64)> {
        self.kernel
            .detail
            .settings()
            .filter_map(|(index, setting)| match setting {
                Setting::Null { size } if size != 8 => Some((index, size)),
                _ => None,
            })
    }

    fn given_local(self) -> u64 {
        let sizes = self.local_arguments().map(|(_, size)| size);
        sizes.fold(0, u64::saturating_add)
    }

    fn reported_local(self) -> u64 {
        let reported = self.ask(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or_default();
        own_share(reported, self.given_local())
    }

    /// Unless it is `exact`, the driver's rounding is forgiven.
    fn local_shortage(self, exact: bool) -> Option<Fault> {
        let (given, available) = (self.given_local(), self.device.capacity.local);
        if let (false, Some(own)) = (self.check.refused(), self.learnt().own_local.get())
            && own.saturating_add(given) <= available
        {
            return None;
        }
        let (subject, reported) = (self.subject(), self.reported_local());
        let read = total(&subject.footprint.local);
        let own = match subject.unread {
            None if reported.abs_diff(read) <= ROUNDING => read,
            // The driver has left out the arguments, or the arrays.
            None if self.check.refused() && subject.footprint.certain => read.max(reported),
            _ if exact => reported,
            _ => Some(reported)
                .filter(|it| it.saturating_add(given).saturating_sub(ROUNDING) > available)?,
        };
        let arguments = self.local_arguments().collect();
        let fault = LocalMemory {
            subject,
            own,
            arguments,
            available,
        };
        fault.is_short().then(|| fault.into())
    }

    fn constant_fault(self, subject: Subject, excess: Excess, limit: u64) -> Option<Fault> {
        Some(
            ConstantMemory {
                subject,
                excess,
                limit,
            }
            .into(),
        )
    }

    fn constant_tables(self) -> Option<Fault> {
        let limit = self.device.capacity.constant;
        self.may_take_constant().then_some(())?;
        let subject = self.subject();
        (subject.footprint.certain && total(&subject.footprint.constant) > limit).then_some(())?;
        self.constant_fault(subject, Excess::Tables, limit)
    }

    fn may_take_constant(self) -> bool {
        *once(&self.learnt().may_take_constant, || {
            let builds = &self.kernel.facts.builds;
            let mut sources = builds.iter().filter_map(|build| build.upgrade());
            builds.is_empty()
                || sources.any(|build| {
                    let it = &build.translation;
                    let mentions = |text: &[u8]| text.windows(8).any(|word| word == b"constant");
                    mentions(&it.source) || mentions(&it.options) || it.may_read_files()
                })
        })
    }

    /// The handle of the argument's buffer, if that is too large for constant memory.
    fn oversized(self, setting: Setting) -> Option<Handle> {
        let Setting::Object { handle, serial } = setting else {
            return None;
        };
        let (objects, limit) = (&self.check.model.objects, self.device.capacity.constant);
        objects.with(self.check.cache, handle, |object| {
            let memory = object.filter(|it| it.serial == serial)?.typed::<Memory>()?;
            let size = match memory.layout {
                Layout::Buffer { size } => size,
                Layout::SubBuffer(span) => span.size,
                Layout::Image(_) | Layout::Pipe => 0,
            };
            (size > limit).then_some(handle)
        })
    }

    /// The signature is only waited for once the arguments could be too many or too large.
    fn constant_parameters(self) -> Option<&'a Vec<Argument>> {
        let known = &self.learnt().constant_parameters;
        let suspicious = || {
            let count = u64::from(self.kernel.facts.argument_count());
            count > self.device.capacity.constant_arguments
                || self
                    .kernel
                    .settings()
                    .any(|(_, it)| self.oversized(it).is_some())
        };
        (known.get().is_some() || self.may_take_constant() && suspicious()).then_some(())?;
        let list = |signature: &Signature| -> Vec<Argument> {
            let is_constant = |(_, it): &(u32, &Parameter)| {
                let mut words = it.declared.split([' ', '*']);
                it.takes == Takes::Buffer
                    && words.any(|word| matches!(word, "constant" | "__constant"))
            };
            let constant = (0..).zip(&signature.parameters).filter(is_constant);
            constant
                .map(|(index, _)| Argument::of(&signature.name, index, Some(signature)))
                .collect()
        };
        let find = || signature::without_a_twin(self.check.host, self.kernel);
        Some(once(known, || {
            find().as_ref().map(list).unwrap_or_default()
        }))
    }

    fn constant_arguments(self) -> Option<Fault> {
        let (parameters, device) = (self.constant_parameters()?, &self.device.capacity);
        let count = parameters.len() as u64;
        if count > device.constant_arguments {
            return self.constant_fault(
                self.bare_subject(),
                Excess::Arguments(count),
                device.constant_arguments,
            );
        }
        parameters.iter().find_map(|parameter| {
            let (_, setting) = self.kernel.settings().nth(parameter.index as usize)?;
            let buffer = self
                .check
                .model
                .objects
                .get(self.check.cache, self.oversized(setting)?)?;
            let excess = Excess::Buffer(Box::new(parameter.clone()), buffer.named());
            self.constant_fault(self.bare_subject(), excess, device.constant)
        })
    }

    /// For each work-item. None on a device that has no known limit for it.
    fn private(self) -> Option<u64> {
        self.device.capacity.reserve(0)?;
        if self.device.real.reports_private_memory() {
            return self.ask(CL_KERNEL_PRIVATE_MEM_SIZE);
        }
        Some(*once(&self.learnt().private, || {
            let footprint = self.kernel.facts.footprint(self.check.host).ok();
            footprint
                .filter(|it| it.certain)
                .map_or(0, |it| total(&it.private))
        }))
    }

    /// The buffers that the device holds, with those that the launch adds.
    fn held(self) -> u64 {
        let demand = self.check.demand();
        demand.map_or(0, |it| {
            it.account.committed.now().saturating_add(it.fresh_bytes())
        })
    }

    fn private_fault(self, private: u64, held: u64, trouble: Trouble) -> Fault {
        let (subject, device) = (self.subject(), self.device.capacity.clone());
        PrivateMemory {
            subject,
            device,
            private,
            held,
            trouble,
        }
        .into()
    }

    fn private_shortage(self) -> Option<(Fault, Status)> {
        (self.check.status())
            .is_none_or(Status::is_resource_error)
            .then_some(())?;
        let (device, private) = (&self.device.capacity, self.private().filter(|it| *it > 0)?);
        let held = self.held();
        // On NVIDIA, a buffer that finds no room has another status.
        let is_telling =
            device.keeper == Keeper::Nvidia && self.check.refused_with(CL_OUT_OF_HOST_MEMORY);
        let trouble = match Trouble::of(device, private, held)? {
            Trouble::Large if is_telling && held <= device.global => Trouble::Refused,
            trouble => trouble,
        };
        let status = trouble.status(device)?;
        Some((self.private_fault(private, held, trouble), status))
    }

    /// The clwhy process reads the kernel's source only if the program crashes during the launch.
    fn leave_word_for_a_crash(self, global: &[u64], local: &[u64]) {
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
            .suspect(("stack", facts.identity, group), || KernelStack {
                subject: self.bare_subject(),
                builds: facts.build_ids.clone(),
                group: group.min(items(global)),
                driver_chooses: local.is_empty(),
                stack: thread_stack(self.check.host.stack_limit()),
            });
    }
}
