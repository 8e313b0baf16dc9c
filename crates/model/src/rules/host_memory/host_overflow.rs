use crate::StackId;
use crate::rules::prelude::*;

page! {
    /// A call reads or writes past the end of the heap block that its pointer leads into.
    ///
    /// The usual cause is `malloc(n)` where `n * sizeof(float)` was meant. Text without a length
    /// must have its closing zero inside its block. Arrays on the stack and static ones have no
    /// known size, and are not checked.
    "host-overflow", [], ["clEnqueueRead*", "clEnqueueWrite*", "clEnqueueSVM*", "clCreate*", "clGet*Info", "clBuildProgram", "clCompileProgram", "clLinkProgram"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 100 * sizeof(float), NULL, NULL);",
    wrong: "float *values = calloc(100, 1);\nclEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 100 * sizeof(float), values, 0, NULL, NULL);",
    right: "float *values = calloc(100, sizeof(float));\nclEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 100 * sizeof(float), values, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostOverflow {
    /// Of the pointer's parameter.
    pub name: String,
    pub allocated: StackId,
    /// Of the block.
    pub size: u64,
    /// Of the pointer within the block.
    pub offset: u64,
    pub reach: Reach,
}

/// How far the call goes from the pointer on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Reach {
    Bytes {
        needed: u64,
        writes: bool,
        /// An origin or a pitch adds to the bytes that are moved.
        strided: bool,
    },
    /// Up to a zero byte, which the block does not have.
    Text { takes_length: bool },
}

impl HostOverflow {
    fn advice(&self, needed: u64, strided: bool) -> String {
        let factor = needed
            .checked_div(self.size)
            .filter(|_| needed.is_multiple_of(self.size));
        match factor {
            _ if strided => format!(
                "allocate {} bytes, or check the origin and the pitches of the host side",
                u128::from(needed) + u128::from(self.offset)
            ),
            Some(factor @ 2..=128) if self.offset == 0 => format!(
                "that is exactly {factor} times the block: likely it was sized in elements, or for a smaller type; allocate {needed} bytes"
            ),
            _ if self.offset > 0 && needed <= self.size => format!(
                "only {} follow {}: check its offset, which pointer arithmetic counts in elements",
                counted(self.size - self.offset, "byte"),
                self.name
            ),
            _ => "enlarge the allocation or pass a smaller size; both count bytes".into(),
        }
    }
}

impl Rule for HostOverflow {
    fn describe(&self) -> Diagnosis {
        let Self {
            name, size, offset, ..
        } = self;
        let block = format!("a heap block of {}", bytes(*size));
        let diagnosis = match self.reach {
            Reach::Bytes {
                needed,
                writes,
                strided,
            } => {
                let verb = if writes { "writes" } else { "takes" };
                let way = if writes { "into" } else { "from" };
                let place = match offset {
                    0 => block,
                    _ => format!("offset {offset} of {block}"),
                };
                let excess = counted(needed - (size - offset), "byte");
                let span = if strided { "a span of " } else { "" };
                Diagnosis::new(format!("{verb} {span}{} {way} {place}", bytes(needed)))
                    .label(format!("overflows {name} by {excess}"))
                    .help(self.advice(needed, strided))
            }
            Reach::Text { takes_length } => {
                let other_way = if takes_length {
                    ", or pass its length in lengths"
                } else {
                    ""
                };
                Diagnosis::new(format!(
                    "is given text that is not terminated within {block}"
                ))
                .label(format!(
                    "{name} is read on past the block, up to the next zero byte"
                ))
                .help(format!(
                    "allocate one byte more and put a terminating NUL after the text{other_way}"
                ))
            }
        };
        diagnosis.aside(self.allocated, format!("allocated here, with {size} bytes"))
    }

    fn stance(&self) -> Stance {
        Stance::Wrong
    }
}
