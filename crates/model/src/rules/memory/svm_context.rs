use crate::rules::prelude::*;
use crate::state::objects::{Context, SvmBlock, SvmOwners};

page! {
    /// A call is given an SVM or USM block of another context.
    ///
    /// Only the context that allocated a block, and its queues, may copy, fill, map, unmap or free it.
    /// Anything else is undefined, and a driver may take the pointer for one to host memory.
    /// A launch gets a warning, since its kernel may never follow the pointer.
    "svm-context", [CL_INVALID_CONTEXT, CL_INVALID_VALUE], ["clEnqueueSVM*", "clSVMFree", "clEnqueue*INTEL", "clMem*FreeINTEL", "clSetKernelArgMemPointerINTEL", "clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);",
    wrong: "void *block = clSVMAlloc(other, CL_MEM_READ_WRITE, 64, 0);\nclEnqueueSVMMemFill(queue, block, host, 1, 64, 0, NULL, NULL);",
    right: "void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);\nclEnqueueSVMMemFill(queue, block, host, 1, 64, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SvmContext {
    pub block: SvmBlock,
    /// Where the block's context and the call's were created.
    contexts: [Site; 2],
    /// The argument that has the pointer, at a launch.
    argument: Option<Argument>,
}

/// Finds the context's own block that the pointer leads into, if there is one.
#[inline]
pub fn check(
    owners: &SvmOwners,
    context: Ref<Context>,
    pointer: Address,
) -> Result<Option<SvmBlock>, SvmContext> {
    let own = context.svm.containing(pointer);
    if own.is_none()
        && owners.has_others_than(&context.svm)
        && let Some((block, theirs)) = owners.containing(pointer)
    {
        let contexts = [theirs, context.object.born];
        return Err(SvmContext {
            block,
            contexts,
            argument: None,
        });
    }
    Ok(own)
}

impl SvmContext {
    pub fn as_argument(self, argument: Argument) -> Self {
        let argument = Some(argument);
        Self { argument, ..self }
    }
}

impl Rule for SvmContext {
    fn class(&self) -> FaultClass {
        match self.argument {
            Some(_) => FaultClass::Likely,
            None => Self::CLASS,
        }
    }

    fn describe(&self) -> Diagnosis {
        let block = format!("{} that another context allocated", self.block);
        Diagnosis::new(match &self.argument {
            Some(argument) => format!("launches with {block}, in {argument}"),
            None => format!("is given {block}"),
        })
        .at(self.block.born, "the block was allocated here")
        .at(self.contexts[0], "the context of the block")
        .at(self.contexts[1], "the context of this call")
        .help("allocate the block in this call's context, or use the context that it came from")
        .in_sycl("use the memory only with queues of the context that allocated it: make the second queue with sycl::queue{first.get_context(), device}")
    }
}
