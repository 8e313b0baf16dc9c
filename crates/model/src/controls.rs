//! What dumping, editing and waiting need of the model.

use crate::host::ProgramMemory;
use crate::rules::launch::command_failed::CommandFailed;
use crate::state::objects::{Memory, SourceStrings};
use crate::state::setting::Setting;
use crate::state::signature;
use crate::{Check, Fault, Image, inspect};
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
    Image(Handle, Image),
    /// From the pointer to the end of its block.
    Svm(Address),
}

/// The strings of the call, joined.
pub fn source_of(host: &dyn ProgramMemory, call: args::clCreateProgramWithSource) -> Vec<u8> {
    SourceStrings::read(host, call).text
}

/// The queue of a command, and whether the command can end without more from the program.
pub fn command_queue(check: &Check) -> Option<(Handle, bool)> {
    Some((
        check.queue()?.handle(),
        !check.awaited().awaits_user_event(),
    ))
}

pub fn launched_kernel(check: &Check) -> Option<LaunchedKernel> {
    let kernel = check.kernel()?;
    Some(LaunchedKernel {
        name: kernel.facts.name.to_string(),
        builds: kernel.facts.build_ids.clone(),
        context: kernel.object.context_handle,
    })
}

pub fn argument_memory(check: &Check) -> Option<Vec<ArgumentMemory>> {
    let kernel = check.kernel()?;
    let signature = signature::best(check.host, kernel);
    let arguments = kernel.settings().filter_map(|(index, setting)| {
        let (size, storage) = storage_of(check, setting)?;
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

fn storage_of(check: &Check, setting: Setting) -> Option<(u64, Storage)> {
    match setting {
        Setting::Object { handle, serial } => {
            let object = check.object(handle)?;
            (object.serial == serial && object.is_held()).then_some(())?;
            let memory = object.typed::<Memory>()?;
            match memory.image() {
                Some(image) => Some((image.bytes(), Storage::Image(handle, *image))),
                None => Some((memory.buffer_size()?, Storage::Buffer(handle))),
            }
        }
        Setting::Svm(pointer) => {
            let block = check.context()?.svm.containing(pointer)?;
            let size = block.size - (pointer.0 - block.start.0);
            Some((size, Storage::Svm(pointer)))
        }
        _ => None,
    }
}

/// The driver accepted the call, and the probe has seen its command end with an error.
pub fn report_failed_command(check: &Check, status: Status, running_time: Duration) -> Option<()> {
    let context = check.context()?;
    context.broken_by.get().is_none().then_some(())?;
    let fault = Fault::from(CommandFailed {
        kernel: check.kernel().map(|it| it.facts.name.to_string()),
        status,
        running_time,
        has_watchdog: inspect::has_watchdog(check) == Some(true),
    });
    let class = fault.class();
    let finding = check.host.raise(check.full_site(), fault, class);
    check.host.answer(finding, Some(status), true);
    context.broken_by.set(finding).ok()
}
