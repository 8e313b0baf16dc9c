use crate::rules::prelude::*;
use crate::state::objects::{Context, SvmBlock};
use std::fmt::Display;

page! {
    /// A pointer that must lead into shared memory leads into ordinary memory, or into another context's.
    ///
    /// Only a device with `CL_DEVICE_SVM_FINE_GRAIN_SYSTEM` can follow a pointer from `malloc`. A
    /// driver for a CPU often does so without promising it.
    "svm-pointer", [CL_INVALID_ARG_VALUE, CL_INVALID_OPERATION, CL_INVALID_VALUE],
    ["clSetKernelArgSVMPointer", "clSetKernelArgMemPointerINTEL", "clSetKernelArgDevicePointerEXT", "clEnqueueNDRangeKernel", "clEnqueueTask", "clEnqueueSVMMigrateMem", "clMem*FreeINTEL", "clGetKernelSuggestedLocalWorkSize*"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void fill(global float *values) {}\", \"fill\");",
    wrong: "clSetKernelArgSVMPointer(kernel, 0, host);",
    right: "clSetKernelArgSVMPointer(kernel, 0, clSVMAlloc(context, CL_MEM_READ_WRITE, 400, 0));",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SvmPointer {
    role: String,
    pointer: Address,
    /// The object whose handle it is.
    object: Option<Named>,
}

/// `block` is the context's that the pointer leads into.
pub fn check(
    role: impl Display,
    pointer: Address,
    block: Option<SvmBlock>,
) -> Result<(), SvmPointer> {
    fault_if(block.is_none(), || SvmPointer {
        role: role.to_string(),
        pointer,
        object: None,
    })
}

/// `object` has the argument's pointer as its handle.
pub fn check_no_handle(index: u32, object: Option<&Object>) -> Result<(), SvmPointer> {
    fault_if_some(object, |it| SvmPointer {
        role: format!("argument {index}"),
        pointer: Address(it.handle.0),
        object: Some(it.named()),
    })
}

/// An argument may stand just past its block. It is not NULL.
pub fn check_argument(
    context: Ref<Context>,
    index: u32,
    pointer: Address,
) -> Result<(), SvmPointer> {
    let before = || context.svm.containing(Address(pointer.0 - 1));
    let block = context.svm.containing(pointer).or_else(before);
    check(format_args!("argument {index}"), pointer, block)
}

impl Rule for SvmPointer {
    fn class(&self) -> FaultClass {
        match self.object {
            Some(_) => FaultClass::Wrong,
            None => Self::CLASS,
        }
    }

    fn describe(&self) -> Diagnosis {
        if let Some(object) = &self.object {
            return Diagnosis::new(format!(
                "has the handle of {} for {}, in place of an address in memory",
                a(&object.what),
                self.role
            ))
            .help("pass an object with clSetKernelArg, with the size and the address of its handle")
            .created(object);
        }
        Diagnosis::new(format!("has {} for {}, which lies in no block of shared memory of this context", self.pointer, self.role))
            .help("pass a pointer from clSVMAlloc or a USM allocation of the same context, and check that it has not been freed")
            .in_sycl("pass a pointer from malloc_device, malloc_host or malloc_shared of the same context, and check that it has not been freed")
            .in_hpp("setArg takes a pointer or a std::vector for shared virtual memory; for ordinary data, copy it to a cl::Buffer and pass that")
    }
}
