use super::key;
use crate::rules::handles::released_object::last_release;
use crate::rules::prelude::*;
use clwhy_launch::signature::Takes;

page! {
    /// A kernel is launched with an argument that has been released since it was set.
    ///
    /// `clSetKernelArg` takes no reference. In C++ and Python, a temporary buffer is gone by the next line.
    "argument-released", [CL_INVALID_KERNEL_ARGS, CL_INVALID_MEM_OBJECT], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void fill(global float *values) {}\", \"fill\");\ncl_mem values = clCreateBuffer(context, 0, 256, NULL, NULL);\nsize_t items = 1;\nclSetKernelArg(kernel, 0, sizeof values, &values);",
    wrong: "clReleaseMemObject(values);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);",
    right: "clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);\nclReleaseMemObject(values);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentReleased {
    argument: Argument,
    /// The object and its release, unless they have been forgotten.
    object: Option<(Named, Site)>,
    handle_is_reused: bool,
}

/// For an argument whose handle names no held object: `object` is the released one, and `remembered`
/// tells of it if it no longer has its handle. A number may happen to equal a handle.
pub fn check(
    argument: Argument,
    object: Option<&Object>,
    remembered: impl FnOnce() -> Option<(Named, Site)>,
) -> Result<(), ArgumentReleased> {
    let is_number = matches!(argument.takes(), Some(Takes::Value { .. }));
    fault_if(!is_number, || ArgumentReleased {
        argument,
        object: object
            .map(|it| (it.named(), last_release(it)))
            .or_else(remembered),
        handle_is_reused: object.is_none(),
    })
}

/// For a device address that leads into a buffer which has ended.
pub fn check_address(
    argument: Argument,
    object: Option<(Named, Site)>,
) -> Result<(), ArgumentReleased> {
    Err(ArgumentReleased {
        argument,
        object,
        handle_is_reused: false,
    })
}

impl Rule for ArgumentReleased {
    fn describe(&self) -> Diagnosis {
        let what = self.object.as_ref().map_or("object", |it| &it.0.what);
        let diagnosis = Diagnosis::new(format!("launches with {} that was already released, as {}", a(what), self.argument))
            .help("setting an argument takes no reference: keep the object until the launch is enqueued, or set the argument again");
        let reused = "the driver may have given its handle to a newer object since";
        let diagnosis = diagnosis.note_if(self.handle_is_reused, reused);
        match &self.object {
            Some((object, released)) => diagnosis
                .at(*released, "its last reference was released here")
                .created(object),
            None => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        match self.argument.certain {
            true => FaultClass::Wrong,
            false => FaultClass::Suspect,
        }
    }

    fn key(&self) -> u64 {
        key(&self.argument)
    }
}
