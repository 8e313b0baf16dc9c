use crate::rules::prelude::*;
use crate::state::host_memory::Blocks;
use crate::state::objects::SvmBlock;
use crate::state::order::Command;
use crate::state::pending_commands::{PendingCommand, PendingCommands};

page! {
    /// Shared virtual memory is freed while a command may still use it, or is used after it was freed.
    ///
    /// Unlike a buffer, an SVM block has no reference count, and `clSVMFree` waits for nothing. An
    /// unmap is a command like any other, and is never blocking.
    "svm-freed", [], ["clSVMFree", "clEnqueueSVM*", "clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 400, 0);\nclEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block, 400, 0, NULL, NULL);\nclEnqueueSVMUnmap(queue, block, 0, NULL, NULL);",
    wrong: "clSVMFree(context, block);",
    right: "clFinish(queue);\nclSVMFree(context, block);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SvmFreed {
    InFlight {
        block: SvmBlock,
        user: PendingCommand,
        /// The free is a command itself.
        enqueued: bool,
    },
    Before {
        block: SvmBlock,
        freed: Site,
        pointer: Pointer,
    },
}

/// How a call comes by a freed pointer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Pointer {
    Argument(Argument),
    /// Through `clSetKernelExecInfo` on this kernel.
    Listed(String),
    Parameter,
    Freed,
}

pub fn check_pointer(
    blocks: &Blocks,
    address: Address,
    pointer: impl FnOnce() -> Pointer,
) -> Result<(), SvmFreed> {
    fault_if_some(blocks.freed(address), |(block, freed)| SvmFreed::Before {
        block,
        freed,
        pointer: pointer(),
    })
}

/// The block is freed at once, or `by` a command.
pub fn check_free(
    block: SvmBlock,
    users: &PendingCommands,
    by: Option<&Command>,
) -> Result<(), SvmFreed> {
    let user = users.in_flight(|it| by.is_none_or(|free| !it.happens_before(free)));
    fault_if_some(user, |user| SvmFreed::InFlight {
        block,
        user,
        enqueued: by.is_some(),
    })
}

impl Rule for SvmFreed {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let (Self::InFlight { block, .. } | Self::Before { block, .. }) = self;
        let what = format!("an SVM block of {}", bytes(block.size));
        let diagnosis = match self {
            Self::InFlight { user, enqueued, .. } => {
                let (label, help) = match enqueued {
                    true => (
                        "nothing orders this free after that command",
                        "put that command's event in this call's wait list",
                    ),
                    false => (
                        "this frees at once, and waits for nothing",
                        "call clFinish first, or free in turn with clEnqueueSVMFree",
                    ),
                };
                Diagnosis::new(format!("frees {what} that {user} may still use"))
                    .label(label)
                    .at(user.site, NOT_AWAITED)
                    .help(help)
            }
            Self::Before { freed, pointer, .. } => {
                let (message, help) = match pointer {
                    Pointer::Argument(argument) => (
                        format!("launches with {what} that was already freed, as {argument}"),
                        "keep the block until the launch has ended, or set the argument again",
                    ),
                    Pointer::Listed(kernel) => (
                        format!(
                            "launches `{kernel}` with {what} that was already freed, in its CL_KERNEL_EXEC_INFO_SVM_PTRS"
                        ),
                        "keep the block until the launch has ended, or set the list again with clSetKernelExecInfo",
                    ),
                    Pointer::Parameter => (
                        format!("is given {what} that was already freed"),
                        "free the block after its last command has ended",
                    ),
                    Pointer::Freed => (
                        format!("frees {what} that was already freed"),
                        "free each block once",
                    ),
                };
                Diagnosis::new(message).at(*freed, "freed here").help(help)
            }
        };
        diagnosis.at(block.born, "allocated here")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::order::Timeline;

    #[test]
    fn an_enqueued_free_is_safe_only_behind_the_blocks_users() {
        let [first, second] = [true; 2].map(Timeline::new);
        let block = SvmBlock {
            start: Address(64),
            size: 64,
            flags: 0,
            born: Site::ANY,
        };
        let mut users = PendingCommands::default();
        users.add(&first.any_command(), None);
        assert!(check_free(block, &users, Some(&first.any_command())).is_ok());
        assert!(check_free(block, &users, Some(&second.any_command())).is_err());
        assert!(check_free(block, &users, None).is_err());
    }
}
