//! The constant memory of a launch.

use super::LaunchMemory;
use crate::Fault;
use crate::argument::Argument;
use crate::rules::launch::constant_memory::{ConstantMemory, Excess};
use crate::rules::launch::wording::Subject;
use crate::state::objects::{Layout, Memory};
use crate::state::setting::Setting;
use crate::state::signature;
use crate::sync::once;
use clwhy_api::Handle;
use clwhy_launch::footprint::total;
use clwhy_launch::signature::{Parameter, Signature, Takes};

impl<'a> LaunchMemory<'a> {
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

    pub(super) fn constant_tables(self) -> Option<Fault> {
        let limit = self.device.capacity.constant;
        self.may_take_constant().then_some(())?;
        let subject = self.subject();
        (subject.footprint.certain && total(&subject.footprint.constant) > limit).then_some(())?;
        self.constant_fault(subject, Excess::Tables, limit)
    }

    fn may_take_constant(self) -> bool {
        *once(&self.memory_facts().may_take_constant, || {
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
        let known = &self.memory_facts().constant_parameters;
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
        let find = || signature::without_rebuilding(self.check.host, self.kernel);
        Some(once(known, || {
            find().as_ref().map(list).unwrap_or_default()
        }))
    }

    pub(super) fn constant_arguments(self) -> Option<Fault> {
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
}
