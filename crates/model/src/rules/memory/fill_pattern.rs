use crate::geometry::Span;
use crate::rules::prelude::*;

page! {
    /// A fill's pattern has a size that is not allowed, or does not fit the range a whole number of times.
    ///
    /// The pattern is one element of 1, 2, 4, 8, 16, 32, 64 or 128 bytes. The offset and the size count
    /// bytes, and are multiples of it.
    "fill-pattern", [CL_INVALID_VALUE], ["clEnqueueFillBuffer", "clEnqueueSVMMemFill"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 48, NULL, NULL);\nfloat zeros[3] = {0};",
    wrong: "clEnqueueFillBuffer(queue, buffer, zeros, sizeof zeros, 0, 48, 0, NULL, NULL);",
    right: "clEnqueueFillBuffer(queue, buffer, zeros, sizeof(float), 0, 48, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum FillPattern {
    Size(u64),
    /// A parameter, its value and the size of the pattern.
    Uneven(String, u64, u64),
}

pub fn check(pattern_size: u64, fill: Span, offset_name: &str) -> Result<(), FillPattern> {
    let is_allowed = pattern_size.is_power_of_two() && pattern_size <= 128;
    fault_if(!is_allowed, || FillPattern::Size(pattern_size))?;
    for (name, value) in [(offset_name, fill.offset), ("size", fill.size)] {
        if !value.is_multiple_of(pattern_size) {
            return Err(FillPattern::Uneven(name.into(), value, pattern_size));
        }
    }
    Ok(())
}

impl Rule for FillPattern {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Size(size) => Diagnosis::new(format!("is given a pattern_size of {size}, which is not a power of two from 1 to 128")).help(match size {
                0 | 129.. => "pattern_size is the size of one element, not of the range to fill",
                _ => "use one component as the pattern, or pad the element to the next power of two as a float3 is padded to 16 bytes",
            }),
            Self::Uneven(name, value, pattern_size) => {
                Diagnosis::new(format!("is given {value} for {name}, which is not a multiple of the pattern_size of {pattern_size}"))
                    .help("the offset and the size count bytes, not patterns")
            }
        }
    }
}
