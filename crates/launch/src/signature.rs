//! What a kernel takes.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    /// The line of the kernel's name in the source as the program passed it, counted from 1.
    /// Unknown for a kernel in an included file, or one that the driver described.
    pub line: Option<u32>,
    pub parameters: Vec<Parameter>,
    /// False where the driver's compiler may have seen other code, because the source tests a
    /// macro that only a vendor defines. Such a signature explains a refusal but accuses no call
    /// that the driver accepted.
    pub certain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// Empty where the kernel gives it none.
    pub name: String,
    /// The type as declared, without a private address space: `global const float *`, `real`.
    pub declared: String,
    pub takes: Takes,
}

/// What `clSetKernelArg` must be given for a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Takes {
    /// A `global` or `constant` pointer: a buffer, NULL or an SVM pointer.
    Buffer,
    /// A `local` pointer: a size and no value.
    Local,
    Image {
        /// Its `cl_mem_object_type`, such as `CL_MEM_OBJECT_IMAGE2D`.
        mem_type: u32,
        access: AccessQualifier,
    },
    Pipe,
    Sampler,
    DeviceQueue,
    /// A scalar, vector, enum, struct or union, by value.
    Value {
        size: Option<u64>,
        /// The type behind any typedefs, as OpenCL C spells it: `double`, `float3`, `struct Body`.
        resolved: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AccessQualifier {
    Read,
    Write,
    ReadWrite,
}

/// The size of a scalar or vector type of OpenCL C. Three components take the room of four.
pub fn built_in_size(type_name: &str) -> Option<u64> {
    crate::number::NumberType::named(type_name).map(|it| it.size())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_built_in_types_have_a_known_size() {
        let sizes = ["uchar", "float3", "double16", "float32", "real"].map(built_in_size);
        assert_eq!(sizes, [Some(1), Some(16), Some(128), None, None]);
    }
}
