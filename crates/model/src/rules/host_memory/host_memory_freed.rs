use super::{Use, WAITS};
use crate::StackId;
use crate::rules::prelude::*;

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

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Release {
    Free,
    Realloc,
    Munmap,
}

/// How the memory went.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Loss {
    Released(Release, StackId),
    /// By `clSVMFree`.
    Svm(Site),
    /// It was on the stack, and its function had returned by this call.
    Returned(Site),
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
        user: Use,
        /// Whether `user` was enqueued before the loss.
        in_flight: bool,
    },
}

impl Loss {
    fn verb(self) -> &'static str {
        match self {
            Self::Released(Release::Free, _) | Self::Svm(_) => "is freed",
            Self::Released(Release::Realloc, _) => "is freed or moved by realloc",
            Self::Released(Release::Munmap, _) => "is freed by munmap",
            Self::Returned(_) => "is on the stack, and is freed as its function returns",
        }
    }

    fn show(self, diagnosis: Diagnosis) -> Diagnosis {
        match self {
            Self::Released(Release::Free, stack) => diagnosis.aside(stack, "freed here"),
            Self::Released(Release::Realloc, stack) => diagnosis.aside(stack, "reallocated here"),
            Self::Released(Release::Munmap, stack) => diagnosis.aside(stack, "unmapped here"),
            Self::Svm(site) => diagnosis.at(site, "freed here"),
            Self::Returned(site) => diagnosis.at(site, "the function had returned by this call"),
        }
    }
}

impl Rule for HostMemoryFreed {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Transfer { size, fills, loss } => {
                let (way, risk) = match fills {
                    true => (
                        "into",
                        "the driver may write there after the memory has gone",
                    ),
                    false => ("from", "the driver may read it after the memory has gone"),
                };
                let diagnosis = Diagnosis::new(format!(
                    "transfers {} {way} host memory that {} before anything waits for the transfer",
                    bytes(*size),
                    loss.verb()
                ))
                .label(format!("non-blocking: {risk}"))
                .help(format!(
                    "make the call blocking (CL_TRUE), or keep the memory until after {WAITS}"
                ));
                loss.show(diagnosis)
            }
            Self::Backing {
                object,
                loss,
                user,
                in_flight,
            } => {
                let (when, place) = match in_flight {
                    true => (
                        format!("while {user} may still use it"),
                        "enqueued here, and not waited for",
                    ),
                    false => (format!("before {user} uses it"), "used here afterwards"),
                };
                let size = object
                    .size
                    .map_or(String::new(), |size| format!(" of {}", bytes(size)));
                let diagnosis = Diagnosis::new(format!("makes {}{size} on host memory that {} {when}", a(&object.what), loss.verb()))
                    .label("CL_MEM_USE_HOST_PTR makes no copy")
                    .help(format!("use CL_MEM_COPY_HOST_PTR, or keep the memory until the last command on the {} has been waited for", object.what));
                match loss {
                    Loss::Returned(_) => diagnosis,
                    _ => loss.show(diagnosis),
                }
                .at(user.site, place)
            }
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
