use crate::geometry::Span;
use crate::rules::prelude::*;
use crate::state::objects::SvmBlock;

page! {
    /// A command runs past the end of an SVM or USM block, or a free is given the middle of one.
    "svm-range", [CL_INVALID_VALUE, CL_INVALID_BUFFER_SIZE], ["clEnqueueSVM*", "clSVMFree", "clEnqueue*INTEL", "clMem*FreeINTEL", "clCreateBuffer*"],
    setup: "void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 100, 0);\nclEnqueueSVMMemFill(queue, block, \"\", 1, 100, 0, NULL, NULL);",
    wrong: "clEnqueueSVMMemcpy(queue, CL_TRUE, host, block, 400, 0, NULL, NULL);",
    right: "clEnqueueSVMMemcpy(queue, CL_TRUE, host, block, 100, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SvmRange {
    /// With the name of the pointer.
    Past(SvmBlock, String, Span),
    FreedInside(SvmBlock, u64),
}

/// `pointer` lies within the block.
pub fn check(block: SvmBlock, name: &str, pointer: Address, size: u64) -> Result<(), SvmRange> {
    let span = Span::new(pointer.0 - block.start.0, size);
    fault_if(!span.fits_in(block.size), || {
        SvmRange::Past(block, name.into(), span)
    })
}

pub fn check_free(block: SvmBlock, pointer: Address) -> Result<(), SvmRange> {
    let offset = pointer.0 - block.start.0;
    fault_if(offset != 0, || SvmRange::FreedInside(block, offset))
}

impl Rule for SvmRange {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let (Self::Past(block, ..) | Self::FreedInside(block, _)) = self;
        let (size, call) = (block.size, block.born.call);
        let diagnosis = match self {
            Self::Past(_, name, span) => {
                let past = counted(span.end() - u128::from(size), "byte");
                let message = format!("reaches bytes {span} of {block}");
                let label = format!("{name} with size {} ends {past} past the end", span.size);
                let help = format!("this size and that of {call} both count bytes, not elements");
                Diagnosis::new(message).label(label).help(help)
                    .in_sycl("memcpy and memset count bytes, while copy, fill and malloc_device<T> count elements")
            }
            Self::FreedInside(_, offset) => {
                let offset = counted(*offset, "byte");
                Diagnosis::new(format!("is given a pointer {offset} into {block}"))
                    .help(format!("free the pointer that {call} returned"))
                    .in_sycl("free the pointer that the allocation returned")
            }
        };
        diagnosis.at(block.born, format!("allocated here, with {size} bytes"))
    }
}
