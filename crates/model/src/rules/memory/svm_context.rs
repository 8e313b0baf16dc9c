use crate::rules::prelude::*;
use crate::state::objects::{Context, SvmBlock, SvmOwners};

page! {
    /// A call is given shared virtual memory of another context.
    ///
    /// Only the context that allocated a block, and its queues, may copy, fill, map, unmap or free it.
    /// Anything else is undefined, and a driver may take the pointer for one to host memory.
    "svm-context", [CL_INVALID_CONTEXT, CL_INVALID_VALUE], ["clEnqueueSVM*", "clSVMFree"],
    setup: "cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);",
    wrong: "void *block = clSVMAlloc(other, CL_MEM_READ_WRITE, 64, 0);\nclEnqueueSVMMemFill(queue, block, host, 1, 64, 0, NULL, NULL);",
    right: "void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);\nclEnqueueSVMMemFill(queue, block, host, 1, 64, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SvmContext {
    block: SvmBlock,
    /// Where the block's context and the call's were created.
    contexts: [Site; 2],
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
        && block.born.call == CallId::clSVMAlloc
    {
        let contexts = [theirs, context.object.born];
        return Err(SvmContext { block, contexts });
    }
    Ok(own)
}

impl Rule for SvmContext {
    fn describe(&self) -> Diagnosis {
        let size = bytes(self.block.size);
        Diagnosis::new(format!(
            "is given an SVM block of {size} that another context allocated"
        ))
        .at(self.block.born, "the block was allocated here")
        .at(self.contexts[0], "the context of the block")
        .at(self.contexts[1], "the context of this call")
        .help("allocate the block in this call's context, or use the context that it came from")
    }
}
