//! What a kernel takes, and what it takes to find that out from source.

use clwhy_api::Version;
use serde::{Deserialize, Serialize};

/// A program's source with all that decides how the driver's compiler reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Translation {
    /// The strings of `clCreateProgramWithSource`, joined.
    pub source: Vec<u8>,
    /// The options of `clBuildProgram` or `clCompileProgram`, as the program passed them.
    pub options: Vec<u8>,
    /// The embedded headers of `clCompileProgram`: include name and text.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The program's working folder at the build, which relative include paths start from.
    pub folder: Vec<u8>,
    pub target: Target,
    /// Options from the environment, which some drivers add and others ignore.
    pub outside_options: Vec<u8>,
}

impl Translation {
    /// Whether the same translation can come out otherwise, because a file has changed.
    pub fn may_read_files(&self) -> bool {
        let headers = self.headers.iter().map(|(_, text)| text);
        let mut texts = [&self.source].into_iter().chain(headers);
        texts.any(|text| {
            text.windows(6)
                .any(|word| word == b"includ" || word == b"import")
        })
    }
}

/// The device's part in the compiler's predefined macros.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// From `CL_DEVICE_VERSION`.
    pub version: Option<Version>,
    /// `CL_DEVICE_EXTENSIONS`: names, separated by spaces.
    pub extensions: String,
    pub address_bits: u32,
    pub images: bool,
}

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
        access: Access,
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
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// The size of a scalar or vector type of OpenCL C. Three components take the room of four.
pub fn built_in_size(type_name: &str) -> Option<u64> {
    let scalar = type_name.trim_end_matches(|c: char| c.is_ascii_digit());
    let scalar_size = match scalar {
        "char" | "uchar" => 1,
        "short" | "ushort" | "half" => 2,
        "int" | "uint" | "float" => 4,
        "long" | "ulong" | "double" => 8,
        _ => return None,
    };
    let components = match &type_name[scalar.len()..] {
        "" => 1,
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    Some(scalar_size * components)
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
