use crate::geometry::Span;
use crate::rules::prelude::*;
use crate::state::objects::SvmBlock;
use clwhy_api::Address;

page! {
    /// A command runs past the end of a block of shared virtual memory, or a free is given the middle of one.
    "svm-range", [CL_INVALID_VALUE, CL_INVALID_BUFFER_SIZE], ["clEnqueueSVM*", "clSVMFree", "clEnqueue*INTEL", "clMemBlockingFreeINTEL", "clCreateBuffer*"],
    setup: "void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 100, 0);\nclEnqueueSVMMemFill(queue, block, \"\", 1, 100, 0, NULL, NULL);",
    wrong: "clEnqueueSVMMemcpy(queue, CL_TRUE, host, block, 400, 0, NULL, NULL);",
    right: "clEnqueueSVMMemcpy(queue, CL_TRUE, host, block, 100, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SvmRange {
    Past {
        block: SvmBlock,
        name: String,
        span: Span,
    },
    FreedInside {
        block: SvmBlock,
        offset: u64,
    },
}

/// `pointer` lies within the block.
pub fn check(block: SvmBlock, name: &str, pointer: Address, size: u64) -> Result<(), SvmRange> {
    let span = Span::new(pointer.0 - block.start.0, size);
    fault_if(!span.fits_in(block.size), || SvmRange::Past {
        block,
        name: name.into(),
        span,
    })
}

pub fn check_free(block: SvmBlock, pointer: Address) -> Result<(), SvmRange> {
    match pointer.0 - block.start.0 {
        0 => Ok(()),
        offset => Err(SvmRange::FreedInside { block, offset }),
    }
}

impl Rule for SvmRange {
    fn describe(&self) -> Diagnosis {
        let (block, diagnosis) = match self {
            Self::Past { block, name, span } => (
                block,
                Diagnosis::new(format!(
                    "reaches bytes {span} of an SVM block of {}",
                    bytes(block.size)
                ))
                .label(format!(
                    "{name} with size {} ends {} past the end",
                    span.size,
                    counted(span.end() - u128::from(block.size), "byte")
                ))
                .help(format!(
                    "this size and that of {} both count bytes, not elements",
                    block.born.call
                )),
            ),
            Self::FreedInside { block, offset } => (
                block,
                Diagnosis::new(format!(
                    "is given a pointer {} into an SVM block",
                    counted(*offset, "byte")
                ))
                .help(format!(
                    "free the pointer that {} returned",
                    block.born.call
                )),
            ),
        };
        diagnosis.at(
            block.born,
            format!("allocated here, with {} bytes", block.size),
        )
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
