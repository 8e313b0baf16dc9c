//! The launch in progress, and the memory behind its arguments.

use crate::argument::Argument;
use crate::contents::written_by_host;
use crate::objects::{Image, Kernel, KernelFacts, Memory, Object, Queue, Setting};
use crate::touches::Target;
use crate::{ArgumentUse, Check, Site, lock, suspicion};
use clwhy_api::constants::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
use clwhy_api::{Address, Handle};
use clwhy_launch::usage::Launch;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

pub struct Launching {
    pub site: Site,
    pub device: Handle,
    pub program: Handle,
    pub kernel: Arc<str>,
    pub in_order: bool,
    pub waits: Vec<Handle>,
    pub numbers: Launch,
    /// By argument. None for all that is not memory which the model knows.
    pub memory: Vec<Option<Given>>,
    /// An argument is unset or released, or the call has a fault of its own.
    pub is_faulty: bool,
    facts: Arc<KernelFacts>,
}

impl Launching {
    pub(crate) fn argument(&self, index: u32) -> Argument {
        ArgumentUse::new(&self.facts, index).argument
    }
}

/// A memory object, or the SVM block that a pointer leads into.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Given {
    pub noun: String,
    pub born: Site,
    pub flags: u64,
    pub size: u64,
    /// How far into it the argument points.
    pub start: u64,
    pub image: Option<Image>,
    /// The whole buffer or block that holds its bytes: its handle or address, and its size.
    pub storage: (u64, u64),
    /// Where it begins in its storage.
    pub offset: u64,
    /// The bytes of its storage that the host has written. None if that may be all of them.
    pub written: Option<Vec<Range<u64>>>,
}

pub(super) fn is_in_order(queue: &Queue) -> bool {
    lock(&queue.flags).is_some_and(|it| it & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0)
}

impl Check<'_> {
    /// None if the model does not know the launch's queue, kernel or sizes.
    pub fn launching(&self) -> Option<Launching> {
        let (queue, kernel) = (self.queue()?, self.get::<Kernel>(Handle(self.words[1]))?);
        let mut is_faulty = self.found_error();
        let memory = kernel.settings().map(|(_, setting)| match setting {
            Setting::Object { handle, serial } => {
                let object = self.model.objects.get(self.cache, handle);
                let object = object.filter(|it| it.serial == serial && it.is_held());
                is_faulty |= object.is_none();
                self.given_object(&object?)
            }
            Setting::Svm(pointer) => self.given_pointer(pointer),
            _ => {
                is_faulty |= matches!(setting, Setting::Unset);
                None
            }
        });
        let memory = memory.collect();
        Some(Launching {
            site: self.full_site(),
            device: queue.detail.device.as_ref()?.handle,
            program: kernel.object.owner.as_ref()?.handle,
            kernel: kernel.facts.name.clone(),
            in_order: is_in_order(&queue),
            waits: self.operands.waits.iter().map(|it| it.handle).collect(),
            numbers: suspicion::launch(self, &kernel)?,
            memory,
            is_faulty,
            facts: kernel.facts.clone(),
        })
    }

    /// The place and the kernel of a launch that is being recorded into a command buffer. Every
    /// revision of the extension has the kernel as its fourth argument.
    pub fn recorded_launch(&self) -> Option<(Site, Arc<str>)> {
        let kernel = self.model.objects.get(self.cache, Handle(self.words[3]))?;
        Some((
            self.full_site(),
            kernel.typed::<Kernel>()?.facts.name.clone(),
        ))
    }

    /// An instrumented kernel runs in this launch, and sees reads of unwritten memory through these
    /// arguments. The rules that guess the same from the source then keep quiet.
    pub fn note_checked_inside(&self, watched: impl Iterator<Item = u32>) {
        let mask = watched.fold(0, |mask, index| mask | 1u64.unbounded_shl(index));
        self.checked_inside.set(Some(mask));
    }

    pub(crate) fn device_checks_unwritten(&self, argument: u32) -> bool {
        let mask = self.checked_inside.get().unwrap_or_default();
        mask & 1u64.unbounded_shl(argument) != 0
    }

    pub(super) fn given_object(&self, object: &Arc<Object>) -> Option<Given> {
        let memory = object.typed::<Memory>()?;
        let (storage, offset) = memory.storage();
        let size = |it: &Memory| it.buffer_size().unwrap_or_default();
        Some(Given {
            noun: memory.noun().into(),
            born: object.born,
            flags: memory.flags,
            size: size(&memory),
            start: 0,
            image: memory.image().copied(),
            storage: (storage.handle.0, size(storage.typed::<Memory>()?.detail)),
            offset,
            written: written_by_host(self, &Target::Memory(object.clone())),
        })
    }

    pub(super) fn given_pointer(&self, pointer: Address) -> Option<Given> {
        let block = self.context()?.svm.containing(pointer)?;
        Some(Given {
            noun: "SVM block".into(),
            born: block.born,
            flags: 0,
            size: block.size,
            start: pointer.0 - block.start.0,
            image: None,
            storage: (block.start.0, block.size),
            offset: 0,
            written: written_by_host(self, &Target::Svm(block)),
        })
    }
}
