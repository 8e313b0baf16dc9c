use super::record::{ContentsReport, element_size};
use crate::ArgumentUse;
use crate::rules::prelude::*;
use std::ops::Range;

page! {
    /// A read, a copy or a map for reading takes bytes that nothing has written.
    ///
    /// New memory holds whatever was there before: often zeros on a CPU, and another program's data
    /// on a GPU. A launch counts as writing it unless the kernel's source shows that it cannot.
    ///
    /// This is only a note where most of the bytes are written, since the rest may be padding, and
    /// where the transfer looks like a measurement of bandwidth.
    "unwritten-read", [],
    [
        "clEnqueueRead*", "clEnqueueCopy*", "clEnqueueMap*", "clEnqueueSVMMap", "clEnqueueSVMMemcpy",
        "clEnqueueMemcpyINTEL", "clEnqueueCommandBufferKHR"
    ],
    setup: "cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 128, NULL, NULL);\nclEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
    wrong: "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 64, 64, host, 0, NULL, NULL);",
    right: "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnwrittenRead {
    pub(crate) record: ContentsReport,
    pub(crate) part: ReadPart,
    pub(crate) maps: bool,
    pub(crate) lack: Lack,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum ReadPart {
    Bytes(Range<u64>),
    /// From its first byte to its last.
    Rect(Range<u64>),
    Pixels {
        origin: [u64; 3],
        region: [u64; 3],
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) enum Lack {
    Unwritten,
    /// Unwritten, but likely moved only for the sake of moving it.
    Exercise,
    Partial,
    /// Partial, in just the way that a size in elements leaves it.
    ShortWrite,
    /// Partial, with too much missing to be padding.
    Gap,
}

impl Rule for UnwrittenRead {
    fn describe(&self) -> Diagnosis {
        let part = match &self.part {
            ReadPart::Bytes(it) => format!("bytes {}..{}", it.start, it.end),
            ReadPart::Rect(it) => format!("a rectangle within bytes {}..{}", it.start, it.end),
            ReadPart::Pixels { origin, region } => {
                format!("the region {} at {}", braces(*region), braces(*origin))
            }
        };
        let verb = if self.maps { "maps" } else { "reads" };
        let (which, label) = match self.lack {
            Lack::Unwritten | Lack::Exercise => {
                ("which nothing has written", "reads uninitialized memory")
            }
            _ => (
                "of which only a part has been written",
                "reads some uninitialized memory",
            ),
        };
        let excuse = match self.lack {
            Lack::Exercise => {
                Some("this is harmless if the transfer is only timed, or only waited for")
            }
            Lack::Partial => {
                Some("this is harmless if the rest is padding that the program ignores")
            }
            _ => None,
        };
        let element = element_size(&self.record.written, self.record.size)
            .filter(|_| self.record.image.is_none());
        let noun = if self.record.is_svm {
            "an SVM block".into()
        } else {
            a(&self.record.noun)
        };
        let diagnosis = Diagnosis::new(format!("{verb} {part} of {noun}, {which}")).label(label);
        let element = element.filter(|_| self.lack == Lack::ShortWrite);
        self.record
            .explain(diagnosis, element)
            .notes(excuse.map(String::from))
    }

    fn class(&self) -> FaultClass {
        match self.lack {
            Lack::Unwritten | Lack::ShortWrite | Lack::Gap => FaultClass::Likely,
            Lack::Exercise | Lack::Partial => FaultClass::Harmless,
        }
    }

    fn key(&self) -> u64 {
        self.lack as u64
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        self.record.uses().collect()
    }

    fn verdict(&self) -> Option<FaultClass> {
        self.record.no_kernel_writes().then(|| self.class())
    }
}
