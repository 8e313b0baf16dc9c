//! What the model has stopped following, as a part of `incomplete-check`.

use crate::rules::prelude::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Gap {
    /// The program has called this function, which is not in the call table.
    Function(String, GapScope),
    /// The program has more loaders or extension functions than the probe has hooks for.
    Hooks,
    /// The program had called OpenCL before the probe was there.
    EarlyCalls,
    /// The driver answers no queries about a new kernel or memory object.
    Undescribed,
    CommandBuffer,
    /// Launches in a command buffer, and the command here, use one memory in no order.
    HiddenLaunch(Site),
    /// Too many are in flight, of commands or of transfers from and to host memory.
    Commands,
    Transfers,
}

/// What something that is not followed can do to the model's knowledge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum GapScope {
    Nothing,
    /// It finds objects, counts references, or frees.
    Objects,
    /// It makes objects, which may lead into any memory so far, or hands a kernel such a way.
    Memory,
    /// It also may flush and wait for the commands so far.
    Command,
    /// From now on any command may write anywhere.
    Writes,
    /// From now on any call may also wait for anything.
    Everything,
}

impl GapScope {
    /// By the verbs and nouns of a function's name. None if it only answers, or deals in semaphores.
    pub fn of_function(name: &str) -> Option<Self> {
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let starts = |verbs: &[&str]| verbs.iter().any(|verb| name.starts_with(verb));
        Some(match () {
            _ if starts(&["clEnqueue"]) => Self::Command,
            _ if starts(&["clGetDeviceIDs"]) => Self::Objects,
            _ if starts(&["clGet", "clIcd", "clLog"]) || has(&["Semaphore"]) => return None,
            _ if has(&["Callback", "Remap", "Update"]) => Self::Everything,
            _ if starts(&["clCreate"]) && has(&["Queue", "Command"]) => Self::Everything,
            _ if starts(&["clCommand"]) => Self::Writes,
            _ if starts(&["clCreate", "clClone"]) && has(&["Kernel"]) => Self::Writes,
            _ if has(&["Create", "Import", "Alloc", "SetKernel"]) => Self::Memory,
            _ if starts(&["clRetain", "clRelease"]) => Self::Objects,
            _ if starts(&["clSet"]) => Self::Nothing,
            _ => Self::Command,
        })
    }

    fn cost(self) -> &'static str {
        match self {
            Self::Nothing => "the call itself is not checked; by its name it bears on no other",
            Self::Objects => "from here on, a bad handle is found only if the driver refuses it",
            Self::Memory => {
                "from here on, a bad handle is found only if the driver refuses it, changes to host memory are not looked for, and the memory so far counts as written"
            }
            Self::Command => {
                "the commands so far count as ended and the memory so far as written; from here on, a bad handle is found only if the driver refuses it, and changes to host memory are not looked for"
            }
            Self::Writes => {
                "from here on, a bad handle is found only if the driver refuses it, and neither unwritten memory nor changes to host memory are looked for"
            }
            Self::Everything => {
                "from here on, a bad handle is found only if the driver refuses it, races are notes, and neither host memory nor unwritten memory is checked"
            }
        }
    }
}

impl Gap {
    pub fn scope(&self) -> GapScope {
        match self {
            Self::Function(_, scope) => *scope,
            Self::Hooks | Self::EarlyCalls | Self::CommandBuffer => GapScope::Everything,
            Self::Undescribed => GapScope::Writes,
            Self::HiddenLaunch(_) | Self::Commands | Self::Transfers => GapScope::Nothing,
        }
    }

    pub fn class(&self) -> FaultClass {
        match self {
            // As with a kernel that has no source, most such pairs only read.
            Self::Function(_, GapScope::Nothing) | Self::HiddenLaunch(_) => FaultClass::Harmless,
            _ => FaultClass::Likely,
        }
    }

    pub fn describe(&self) -> Diagnosis {
        let costs = |message: &str| Diagnosis::new(message).note(self.scope().cost());
        let overflows = |message: &str| {
            Diagnosis::new(message).help("a wait now and then, such as clFinish, lets clwhy drop the commands that have ended")
        };
        match self {
            Self::Function(name, _) => costs(&format!(
                "gave the program {name}, which it calls here and which clwhy does not follow"
            )),
            Self::Hooks => costs(
                "comes after the program has fetched more loaders or extension functions than clwhy can follow",
            ),
            Self::EarlyCalls => costs(
                "comes after calls that clwhy did not see, likely from the constructor of a DLL that the program links",
            ),
            Self::Undescribed => costs(
                "makes an object that the driver does not describe, so clwhy cannot follow it",
            ),
            Self::CommandBuffer => costs(
                "makes a command buffer that clwhy does not follow: it is mutable, spans queues, or is of an unknown revision",
            ),
            Self::HiddenLaunch(other) => Diagnosis::new(
                "was not checked for a race with a command that uses the same memory in no order",
            )
            .at(*other, "the other command")
            .note("clwhy does not follow what the launches in a command buffer read and write"),
            Self::Commands => overflows(
                "was not checked for races with all earlier commands, since too many are in flight",
            ),
            Self::Transfers => overflows(
                "follows so many pending transfers that the host memory of some is no longer watched",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::GapScope::{self, *};

    #[test]
    fn each_kind_of_function_in_the_registry_has_the_scope_that_it_can_reach() {
        let kinds = [
            (
                Some(Memory),
                "clImportMemoryARM clSVMAllocARM clSVMAllocWithPropertiesKHR clSetKernelArgSVMPointerARM clSetKernelExecInfoARM clCreateAcceleratorINTEL clCreateFromD3D11BufferKHR clCreateFromDX9MediaSurfaceINTEL",
            ),
            (
                Some(Command),
                "clSVMFreeARM clSVMFreeWithPropertiesKHR clEnqueueSVMMapARM clEnqueueGenerateMipmapIMG clEnqueueAcquireGrallocObjectsIMG clEnqueueReadHostPipeINTEL clEnqueueReleaseD3D10ObjectsKHR clTerminateContextKHR clCancelCommandsIMG",
            ),
            (
                Some(Everything),
                "clUpdateMutableCommandsKHR clRemapCommandBufferKHR",
            ),
            (
                Some(Objects),
                "clGetDeviceIDsFromD3D11KHR clRetainAcceleratorINTEL",
            ),
            (
                Some(Nothing),
                "clSetPerfHintQCOM clSetContentSizeBufferPoCL",
            ),
            (
                None,
                "clGetSVMPointerInfoKHR clGetDeviceImageInfoQCOM clCreateSemaphoreWithPropertiesKHR",
            ),
        ];
        for (scope, names) in kinds {
            for name in names.split(' ') {
                assert_eq!(GapScope::of_function(name), scope, "{name}");
            }
        }
    }
}
