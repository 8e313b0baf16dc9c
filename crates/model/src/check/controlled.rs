//! What dumping, editing and waiting need of the model.

use super::Check;
use crate::argument::signature;
use crate::objects::{Kernel, Memory, Object, Setting, Source};
use crate::rules::launch::command_failed::CommandFailed;
use crate::{Fault, Host, inspect};
use clwhy_api::{Address, Handle, Status, args};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A launch's kernel, and the memory among its arguments.
pub struct LaunchedKernel {
    pub name: String,
    pub builds: Vec<u64>,
    pub context: Handle,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentMemory {
    pub index: u32,
    /// Both are empty where the kernel's signature is unknown.
    pub name: String,
    pub declared: String,
    pub size: u64,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Storage {
    Buffer(Handle),
    Image(Handle, crate::Image),
    /// From the pointer to the end of its block.
    Svm(Address),
}

/// The strings of the call, joined.
pub fn source_of(host: &dyn Host, call: args::clCreateProgramWithSource) -> Vec<u8> {
    Source::read(host, call).text
}

impl Check<'_> {
    /// The queue of a command, and whether the command can end without more from the program.
    pub fn command_queue(&self) -> Option<(Handle, bool)> {
        Some((self.queue()?.handle(), !self.awaited().is_gated()))
    }

    fn launched(&self) -> Option<crate::objects::Ref<'_, Kernel>> {
        self.operands.objects.get(1).and_then(Object::typed)
    }

    pub fn launched_kernel(&self) -> Option<LaunchedKernel> {
        let kernel = self.launched()?;
        Some(LaunchedKernel {
            name: kernel.facts.name.to_string(),
            builds: kernel.facts.build_ids.clone(),
            context: kernel.object.context_handle,
        })
    }

    pub fn argument_memory(&self) -> Option<Vec<ArgumentMemory>> {
        let kernel = self.launched()?;
        let signature = signature::best(self.host, kernel);
        let arguments = kernel.settings().filter_map(|(index, setting)| {
            let (size, storage) = self.storage_of(setting)?;
            let parameter = signature.and_then(|it| it.parameters.get(index as usize));
            let words = parameter.map(|it| (it.name.clone(), it.declared.clone()));
            let (name, declared) = words.unwrap_or_default();
            Some(ArgumentMemory {
                index,
                name,
                declared,
                size,
                storage,
            })
        });
        Some(arguments.collect())
    }

    fn storage_of(&self, setting: Setting) -> Option<(u64, Storage)> {
        match setting {
            Setting::Object { handle, serial } => {
                let object = self.model.objects.get(self.cache, handle)?;
                (object.serial == serial && object.is_held()).then_some(())?;
                let memory = object.typed::<Memory>()?;
                match memory.image() {
                    Some(image) => Some((image.bytes(), Storage::Image(handle, *image))),
                    None => Some((memory.buffer_size()?, Storage::Buffer(handle))),
                }
            }
            Setting::Svm(pointer) => {
                let block = self.context()?.svm.containing(pointer)?;
                let size = block.size - (pointer.0 - block.start.0);
                Some((size, Storage::Svm(pointer)))
            }
            _ => None,
        }
    }

    /// The driver accepted the call, and the probe has seen its command end with an error.
    pub fn report_failed_command(&self, status: Status, running_time: Duration) -> Option<()> {
        let context = self.context()?;
        context.broken_by.get().is_none().then_some(())?;
        let fault = Fault::from(CommandFailed {
            kernel: self.launched().map(|it| it.facts.name.to_string()),
            status,
            running_time,
            has_watchdog: inspect::has_watchdog(self) == Some(true),
        });
        let class = fault.class();
        let finding = self.host.raise(self.full_site(), fault, class);
        self.host.answer(finding, Some(status), true);
        context.broken_by.set(finding).ok()
    }
}
