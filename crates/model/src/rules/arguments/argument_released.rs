use super::key;
use crate::argument::Argument;
use crate::rules::handles::released_object::last_release;
use crate::rules::prelude::*;
use crate::state::objects::Object;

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

impl ArgumentReleased {
    /// `recently_released` tells of the object if it no longer has its handle.
    pub fn new(
        argument: Argument,
        object: Option<&Object>,
        recently_released: impl FnOnce() -> Option<(Named, Site)>,
    ) -> Self {
        Self {
            argument,
            object: object
                .map(|it| (it.named(), last_release(it)))
                .or_else(recently_released),
            handle_is_reused: object.is_none(),
        }
    }
}

impl Rule for ArgumentReleased {
    fn describe(&self) -> Diagnosis {
        let what = self
            .object
            .as_ref()
            .map_or("an object".into(), |(object, _)| a(&object.what));
        let diagnosis = Diagnosis::new(format!("launches with {what} that was already released, as {}", self.argument))
            .help("clSetKernelArg takes no reference: keep the object until the launch is enqueued, or set the argument again");
        let reused = "the driver may have given its handle to a newer object since";
        let diagnosis = diagnosis.notes(self.handle_is_reused.then(|| reused.into()));
        match &self.object {
            Some((object, released)) => diagnosis
                .at(*released, "its last reference was released here")
                .created(object),
            None => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        key(&self.argument)
    }
}
