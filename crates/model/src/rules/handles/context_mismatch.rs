use super::in_role;
use crate::rules::prelude::*;
use std::fmt::Display;
use std::sync::Arc;

page! {
    /// A call mixes objects of two contexts.
    ///
    /// Buffers, kernels and events belong to the context that they were created in, even when two
    /// contexts are on the same device.
    "context-mismatch", [CL_INVALID_CONTEXT], ["clEnqueue*", "clWaitForEvents", "clSetKernelArg", "clCompileProgram", "clLinkProgram", "clCreateImage*", "clCreateCommandBufferKHR", "clGetKernelSuggestedLocalWorkSize*"],
    setup: "cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);",
    wrong: "cl_mem buffer = clCreateBuffer(other, 0, 64, NULL, NULL);\nclEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
    right: "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);\nclEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextMismatch {
    /// What the stranger is passed as.
    pub role: String,
    pub stranger: Named,
    pub first: Named,
    /// Where the stranger's context and the first one's were created.
    pub contexts: [Site; 2],
}

#[inline]
pub fn check(
    first: &Arc<Object>,
    other: &Arc<Object>,
    role: impl Display,
) -> Result<(), ContextMismatch> {
    match (other.context(), first.context()) {
        (Some(theirs), Some(ours)) if !theirs.is(ours) => Err(ContextMismatch {
            role: role.to_string(),
            stranger: other.named(),
            first: first.named(),
            contexts: [theirs.object.born, ours.object.born],
        }),
        _ => Ok(()),
    }
}

impl Rule for ContextMismatch {
    fn describe(&self) -> Diagnosis {
        let (role, stranger, contexts) = (&self.role, &self.stranger, self.contexts);
        let (theirs, ours) = (&stranger.what, &self.first.what);
        let diagnosis = Diagnosis::new(format!("is given {} of another context than the {ours}{}", a(theirs), in_role(role, theirs)))
            .label("objects of two contexts meet here")
            .at(stranger.born, format!("the {theirs} was created here"))
            .help("create both in one context, which may span several devices of a platform; between contexts, data must pass through the host")
            .in_hpp("create both in one context; an overload that takes no context or queue (of cl::Buffer, cl::Program, cl::copy, cl::EnqueueArgs) makes and uses opencl.hpp's default one, so pass yours");
        if contexts[0] == contexts[1] {
            let both = "both contexts were created here, one after the other";
            return diagnosis.at(contexts[0], both);
        }
        diagnosis
            .at(contexts[0], format!("the context of the {theirs}"))
            .at(contexts[1], format!("the context of the {ours}"))
    }
}
