use super::WAITS;
use crate::host::ProgramMemory;
use crate::rules::prelude::*;
use crate::state::backing::{Backing, BackingState};
use crate::state::host_memory::{HostMemory, Transfer};

page! {
    /// The program changes host memory that a non-blocking write or a `CL_MEM_USE_HOST_PTR` buffer is using.
    ///
    /// A non-blocking write may read its source at any time until it ends. And a device may work on
    /// its own copy of a `CL_MEM_USE_HOST_PTR` buffer, so the host must map the buffer to change it.
    /// After a process's first 64 MiB, large regions are sampled, and a small change may go unseen.
    "host-memory-changed", [], ["clEnqueue*"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 400, NULL, NULL);\nclEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 400, host, 0, NULL, NULL);",
    wrong: "host[7] = 1;\nclFinish(queue);",
    right: "clFinish(queue);\nhost[7] = 1;",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum HostMemoryChanged {
    Transfer {
        size: u64,
        seen: Site,
    },
    Backing(Named),
    /// A backing, under a command in flight.
    InUse {
        object: Named,
        seen: Site,
    },
}

/// Holds a transfer's source against its fingerprint. Each change is told once, at the call to change.
pub fn check_transfer(
    memory: &dyn ProgramMemory,
    state: &HostMemory,
    transfer: &mut Transfer,
    is_there: bool,
    seen: impl FnOnce() -> Site,
) -> Result<(), (Site, HostMemoryChanged)> {
    let differs = |before| transfer.region.differs_from(before, memory, is_there);
    if !transfer.fingerprint.is_some_and(differs) {
        return Ok(());
    }
    transfer.stop_watching();
    // Asked last, since another thread may have seen the end meanwhile.
    fault_if(transfer.is_in_flight(state), || {
        let (size, seen) = (transfer.region.size(), seen());
        let fault = HostMemoryChanged::Transfer { size, seen };
        (transfer.command.site, fault)
    })
}

/// A new command reads all of a `CL_MEM_USE_HOST_PTR` object.
pub fn check_backing(
    memory: &dyn ProgramMemory,
    object: &Object,
    backing: &Backing,
    state: &mut BackingState,
) -> Result<(), HostMemoryChanged> {
    let has_changed = take_change(memory, backing, state);
    fault_if(has_changed, || HostMemoryChanged::Backing(object.named()))
}

/// A wait begins, and commands on such an object may be in flight.
pub fn check_in_use(
    memory: &dyn ProgramMemory,
    object: &Object,
    backing: &Backing,
    state: &mut BackingState,
    seen: impl FnOnce() -> Site,
) -> Result<(), (Site, HostMemoryChanged)> {
    if take_change(memory, backing, state)
        // Asked last, since another thread may have seen the end meanwhile.
        && let Some(user) = state.users.in_flight(|_| true)
    {
        let (object, seen) = (object.named(), seen());
        return Err((user.site, HostMemoryChanged::InUse { object, seen }));
    }
    Ok(())
}

fn take_change(memory: &dyn ProgramMemory, backing: &Backing, state: &mut BackingState) -> bool {
    let is_stale = |it: &mut _| backing.region.differs_from(*it, memory, backing.watched);
    state.is_worth_a_look() && state.fingerprint.take_if(is_stale).is_some()
}

impl Rule for HostMemoryChanged {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Transfer { size, seen } => {
                Diagnosis::new(format!("transfers {} from host memory that is changed before anything waits for the transfer", bytes(*size)))
                    .label("non-blocking: the device may get the old bytes, the new ones or a mix")
                    .at(*seen, "the memory was changed at some point before this call")
                    .help(format!("make the call blocking (CL_TRUE), give each write memory of its own, or change it only after {WAITS}"))
                    .in_sycl("call .wait() on the copy's event, or on its queue, before you change the memory")
            }
            Self::InUse { object, seen } => {
                Diagnosis::new("uses a CL_MEM_USE_HOST_PTR buffer whose host memory is changed before anything waits for this command")
                    .label("the device may get the old bytes, the new ones or a mix")
                    .at(*seen, "the memory was changed at some point before this call")
                    .created(object)
                    .help("use CL_MEM_COPY_HOST_PTR, or change the memory only between clEnqueueMapBuffer and clEnqueueUnmapMemObject")
            }
            Self::Backing(object) => {
                Diagnosis::new("uses a CL_MEM_USE_HOST_PTR buffer whose host memory was changed without mapping it")
                    .label("a device that keeps its own copy gets the old bytes")
                    .created(object)
                    .help("fill the memory before creating the buffer, or between clEnqueueMapBuffer and clEnqueueUnmapMemObject")
            }
        }
    }

    fn class(&self) -> FaultClass {
        match self {
            Self::Transfer { .. } => FaultClass::Wrong,
            Self::Backing(_) | Self::InUse { .. } => FaultClass::Likely,
        }
    }
}
