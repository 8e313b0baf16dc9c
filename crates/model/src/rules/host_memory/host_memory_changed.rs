use super::WAITS;
use crate::rules::prelude::*;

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
    Backing {
        object: Named,
    },
    /// A backing, under a command in flight.
    InUse {
        object: Named,
        seen: Site,
    },
}

impl Rule for HostMemoryChanged {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Transfer { size, seen } => {
                Diagnosis::new(format!("transfers {} from host memory that is changed before anything waits for the transfer", bytes(*size)))
                    .label("non-blocking: the device may get the old bytes, the new ones or a mix")
                    .at(*seen, "the memory was changed at some point before this call")
                    .help(format!("make the call blocking (CL_TRUE), give each write memory of its own, or change it only after {WAITS}"))
            }
            Self::InUse { object, seen } => {
                Diagnosis::new("uses a CL_MEM_USE_HOST_PTR buffer whose host memory is changed before anything waits for this command")
                    .label("the device may get the old bytes, the new ones or a mix")
                    .at(*seen, "the memory was changed at some point before this call")
                    .created(object)
                    .help("use CL_MEM_COPY_HOST_PTR, or change the memory only between clEnqueueMapBuffer and clEnqueueUnmapMemObject")
            }
            Self::Backing { object } => {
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
            Self::Backing { .. } | Self::InUse { .. } => FaultClass::Likely,
        }
    }
}
