use crate::rules::prelude::*;
use crate::state::host_memory::{FreedBlock, Users};
use crate::state::objects::SvmBlock;
use crate::state::order::Command;
use crate::state::pending_commands::PendingCommand;

page! {
    /// An SVM or USM block is freed while a command may still use it, or is used after it was freed.
    ///
    /// Unlike a buffer, a block has no reference count, and `clSVMFree` and `clMemFreeINTEL` wait for
    /// nothing. An unmap is a command like any other, and is never blocking. It is only a warning
    /// where the address lies inside a value, such as a struct, or may mean other memory by now.
    "svm-freed", [], ["clSVMFree", "clMem*FreeINTEL", "clEnqueue*", "clSetKernelArgMemPointerINTEL"],
    setup: "void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 400, 0);\nclEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block, 400, 0, NULL, NULL);\nclEnqueueSVMUnmap(queue, block, 0, NULL, NULL);",
    wrong: "clSVMFree(context, block);",
    right: "clFinish(queue);\nclSVMFree(context, block);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SvmFreed {
    block: SvmBlock,
    misuse: Misuse,
    is_sure: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Misuse {
    InFlight {
        user: PendingCommand,
        /// The free is a command itself.
        enqueued: bool,
    },
    AfterFree(Site, Pointer),
}

/// How a call comes by a freed pointer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Pointer {
    Argument(Argument),
    /// Among the bytes of an argument that is passed by value.
    InValue(Argument),
    /// Through `clSetKernelExecInfo` on this kernel.
    Listed(String),
    Parameter,
    Freed,
}

pub fn check_pointer(
    freed: Option<FreedBlock>,
    pointer: impl FnOnce() -> Pointer,
) -> Result<(), SvmFreed> {
    fault_if_some(freed, |it| {
        let pointer = pointer();
        SvmFreed {
            block: it.block,
            is_sure: match pointer {
                Pointer::Freed => true,
                Pointer::InValue(_) => false,
                _ => !it.is_doubtful,
            },
            misuse: Misuse::AfterFree(it.freed, pointer),
        }
    })
}

/// The block is freed at once, or `by` a command.
pub fn check_free(block: SvmBlock, users: &Users, by: Option<&Command>) -> Result<(), SvmFreed> {
    for (users, is_sure) in [(&users.sure, true), (&users.likely, false)] {
        let user = users.in_flight(|it| by.is_none_or(|free| !it.happens_before(free)));
        let enqueued = by.is_some();
        fault_if_some(user, |user| SvmFreed {
            block,
            misuse: Misuse::InFlight { user, enqueued },
            is_sure,
        })?;
    }
    Ok(())
}

impl SvmFreed {
    fn in_flight(&self, user: &PendingCommand, enqueued: bool) -> Diagnosis {
        let at_once = "this frees at once, and waits for nothing";
        let (label, help) = match (enqueued, self.block.kind.is_usm()) {
            (true, _) => (
                "nothing orders this free after that command",
                "put that command's event in this call's wait list",
            ),
            (_, true) => (
                at_once,
                "call clFinish first, or free with clMemBlockingFreeINTEL",
            ),
            _ => (
                at_once,
                "call clFinish first, or free in turn with clEnqueueSVMFree",
            ),
        };
        Diagnosis::new(format!("frees {} that {user} may still use", self.block))
            .label(label)
            .note_if(!self.is_sure, "an argument that is passed by value has the block's address, so it likely holds a pointer to it")
            .at(user.site, NOT_AWAITED)
            .help(help)
            .in_sycl("wait for the queue, or for that command's event, before sycl::free")
    }

    fn after_free(&self, freed: Site, pointer: &Pointer) -> Diagnosis {
        let likely = if self.is_sure { "" } else { "what is likely " };
        let what = format!("{likely}{} that was already freed", self.block);
        let set_again = "keep the block until the launch has ended, or set the argument again";
        let (message, help) = match pointer {
            Pointer::Argument(argument) => {
                (format!("launches with {what}, as {argument}"), set_again)
            }
            Pointer::InValue(argument) => (
                format!("launches with {what}, inside {argument}"),
                set_again,
            ),
            Pointer::Listed(kernel) => (
                format!("launches `{kernel}` with {what}, in its list of pointers"),
                "keep the block until the launch has ended, or set the list again with clSetKernelExecInfo",
            ),
            Pointer::Parameter => (
                format!("is given {what}"),
                "free the block after its last command has ended",
            ),
            Pointer::Freed => (format!("frees {what}"), "free each block once"),
        };
        let diagnosis = Diagnosis::new(message).at(freed, "freed here").help(help);
        let free_later =
            "call sycl::free only after the last command that uses the memory has ended";
        match pointer {
            Pointer::Freed => diagnosis,
            Pointer::InValue(_) => diagnosis
                .note("the value has the block's address, which is harmless if the kernel never follows it")
                .in_sycl(free_later),
            _ => diagnosis
                .note_if(!self.is_sure, "the address may have gone to ordinary memory since, which this call may mean")
                .in_sycl(free_later),
        }
    }
}

impl Rule for SvmFreed {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn class(&self) -> FaultClass {
        match self.is_sure {
            true => Self::CLASS,
            false => FaultClass::Likely,
        }
    }

    fn describe(&self) -> Diagnosis {
        let diagnosis = match &self.misuse {
            Misuse::InFlight { user, enqueued } => self.in_flight(user, *enqueued),
            Misuse::AfterFree(freed, pointer) => self.after_free(*freed, pointer),
        };
        diagnosis.at(self.block.born, "allocated here")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::block_kind::BlockKind;
    use crate::state::order::Timeline;

    #[test]
    fn an_enqueued_free_is_safe_only_behind_the_blocks_users() {
        let [first, second] = [true; 2].map(Timeline::new);
        let block = SvmBlock {
            kind: BlockKind::Svm,
            start: Address(64),
            size: 64,
            flags: 0,
            born: Site::ANY,
        };
        let mut users = Users::default();
        users.sure.add(&first.any_command(), None);
        assert!(check_free(block, &users, Some(&first.any_command())).is_ok());
        assert!(check_free(block, &users, Some(&second.any_command())).is_err());
        assert!(check_free(block, &users, None).is_err());
    }
}
