use super::WAITS;
use crate::Release;
use crate::rules::prelude::*;
use crate::state::backing::Loss;
use crate::state::host_memory::{HostMemory, Transfer};
use crate::state::pending_commands::{PendingCommand, PendingCommands};

page! {
    /// Host memory is freed while a non-blocking transfer or a `CL_MEM_USE_HOST_PTR` object still needs it.
    ///
    /// That may be by `free`, `delete`, `realloc` or `munmap`, or by the return of the function whose
    /// variable it is. A command needs its memory until the program has seen it end, however soon
    /// this driver is done with it. Releasing a buffer or a queue waits for nothing.
    "host-memory-freed", [], ["clEnqueueRead*", "clEnqueueWrite*", "clEnqueueSVM*", "clCreateBuffer*", "clCreateImage*"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 400, NULL, NULL);\nfloat *values = calloc(100, sizeof(float));\nclEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 400, values, 0, NULL, NULL);",
    wrong: "free(values);\nclFinish(queue);",
    right: "clFinish(queue);\nfree(values);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum HostMemoryFreed {
    Transfer {
        size: u64,
        /// Whether the memory is its destination.
        fills: bool,
        loss: Loss,
    },
    Backing {
        object: Named,
        loss: Loss,
        user: PendingCommand,
        /// Whether `user` was enqueued before the loss.
        in_flight: bool,
    },
}

/// Of the transfers whose memory goes. `loss` is asked only if one is in flight, and answers None
/// if the program is not to blame. These checks return the call to change with their fault.
pub fn check_transfers(
    transfers: &[Transfer],
    memory: &HostMemory,
    loss: impl FnOnce() -> Option<Loss>,
) -> Result<(), (Site, HostMemoryFreed)> {
    // One release is one mistake, however many pieces of the block are under way.
    let in_flight = transfers.iter().filter(|it| it.is_in_flight(memory));
    if let Some(first) = in_flight.min_by_key(|it| it.command.position())
        && let Some(loss) = loss()
    {
        let (size, fills) = (first.region.size(), first.fills);
        let fault = HostMemoryFreed::Transfer { size, fills, loss };
        return Err((first.command.site, fault));
    }
    Ok(())
}

/// The memory of a `CL_MEM_USE_HOST_PTR` object goes. That is a fault only if a command needs it:
/// many programs free it just before they release the object.
pub fn check_backing(
    object: &Object,
    users: &PendingCommands,
    loss: Loss,
) -> Result<(), (Site, HostMemoryFreed)> {
    let user = users.in_flight(|_| true);
    fault_if_some(user, |user| of_backing(object, loss, user, true))
}

/// A new command uses such an object.
pub fn check_use(
    object: &Object,
    loss: Option<Loss>,
    user: impl FnOnce() -> PendingCommand,
) -> Result<(), (Site, HostMemoryFreed)> {
    fault_if_some(loss, |loss| of_backing(object, loss, user(), false))
}

fn of_backing(
    object: &Object,
    loss: Loss,
    user: PendingCommand,
    in_flight: bool,
) -> (Site, HostMemoryFreed) {
    let fault = HostMemoryFreed::Backing {
        object: object.named(),
        loss,
        user,
        in_flight,
    };
    (object.born, fault)
}

fn verb(loss: Loss) -> &'static str {
    match loss {
        Loss::Released(Release::Free, _) | Loss::Svm(_) => "is freed",
        Loss::Released(Release::Realloc, _) => "is freed or moved by realloc",
        Loss::Released(Release::Munmap, _) => "is freed by munmap",
        Loss::Returned(_) => "is on the stack, and is freed as its function returns",
    }
}

fn show(loss: Loss, diagnosis: Diagnosis) -> Diagnosis {
    match loss {
        Loss::Released(Release::Free, stack) => diagnosis.aside(stack, "freed here"),
        Loss::Released(Release::Realloc, stack) => diagnosis.aside(stack, "reallocated here"),
        Loss::Released(Release::Munmap, stack) => diagnosis.aside(stack, "unmapped here"),
        Loss::Svm(site) => diagnosis.at(site, "freed here"),
        Loss::Returned(site) => diagnosis.at(site, "the function had returned by this call"),
    }
}

impl Rule for HostMemoryFreed {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        match self {
            Self::Transfer { size, fills, loss } => {
                let (way, risk) = match fills {
                    true => ("into", "write there"),
                    false => ("from", "read it"),
                };
                let (size, goes) = (bytes(*size), verb(*loss));
                let message = format!(
                    "transfers {size} {way} host memory that {goes} before anything waits for the transfer"
                );
                let label =
                    format!("non-blocking: the driver may {risk} after the memory has gone");
                let help = format!(
                    "make the call blocking (CL_TRUE), or keep the memory until after {WAITS}"
                );
                show(*loss, Diagnosis::new(message).label(label).help(help)).in_sycl(
                    "call .wait() on the copy's event, or on its queue, before the memory goes",
                )
            }
            Self::Backing {
                object,
                loss,
                user,
                in_flight,
            } => {
                let (when, place) = match in_flight {
                    true => (format!("while {user} may still use it"), NOT_AWAITED),
                    false => (format!("before {user} uses it"), "used here afterwards"),
                };
                let size = object.size.map(|size| format!(" of {}", bytes(size)));
                let size = size.unwrap_or_default();
                let diagnosis = Diagnosis::new(format!("makes {}{size} on host memory that {} {when}", a(&object.what), verb(*loss)))
                    .label("CL_MEM_USE_HOST_PTR makes no copy")
                    .help(format!("use CL_MEM_COPY_HOST_PTR, or keep the memory until the last command on the {} has been waited for", object.what));
                match loss {
                    Loss::Returned(_) => diagnosis,
                    _ => show(*loss, diagnosis),
                }
                .at(user.site, place)
            }
        }
    }
}
