//! A kernel's parameter, and what the kernel's source does with it.

use clwhy_launch::Launch;
use clwhy_launch::signature::{Parameter, Signature, Takes, built_in_size};
use clwhy_launch::usage::Usage;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A kernel's parameter, as far as it is known.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub kernel: String,
    pub index: u32,
    pub parameter: Option<Parameter>,
    /// Whether `parameter` is beyond doubt what the driver's compiler saw.
    pub certain: bool,
}

impl Argument {
    pub(crate) fn of(kernel: &str, index: u32, signature: Option<&Signature>) -> Self {
        let parameter = signature.and_then(|it| it.parameters.get(index as usize).cloned());
        let certain = parameter.is_some() && signature.is_some_and(|it| it.certain);
        Self {
            kernel: kernel.into(),
            index,
            parameter,
            certain,
        }
    }

    pub fn takes(&self) -> Option<&Takes> {
        self.parameter.as_ref().map(|parameter| &parameter.takes)
    }

    pub fn declaration(&self) -> Option<String> {
        self.parameter.as_ref().map(declaration)
    }
}

pub fn declaration(Parameter { name, declared, .. }: &Parameter) -> String {
    let is_tight = declared.ends_with('*') || name.is_empty();
    let gap = if is_tight { "" } else { " " };
    format!("`{declared}{gap}{name}`")
}

/// What NumPy calls a scalar type of OpenCL C.
pub fn numpy_type(scalar: &str) -> Option<String> {
    let kind = match scalar {
        "char" | "short" | "int" | "long" => "int",
        "uchar" | "ushort" | "uint" | "ulong" => "uint",
        "half" | "float" | "double" => "float",
        _ => return None,
    };
    Some(format!("{kind}{}", 8 * built_in_size(scalar)?))
}

/// ``argument 1 (`int rows`) of `clear` ``
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "argument {}", self.index)?;
        if let Some(declaration) = self.declaration() {
            write!(f, " ({declaration})")?;
        }
        write!(f, " of `{}`", self.kernel)
    }
}

/// An argument of a kernel, and what the kernel does with it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentUse {
    /// One of these defines the kernel.
    pub builds: Vec<u64>,
    /// With it, the source is also read for what this launch surely does.
    pub launch: Option<Launch>,
    /// Has its parameter's name and type once it is settled, if they can be known.
    pub(crate) argument: Argument,
    /// None if the source cannot tell: it is missing, clang is, or the pointer escapes.
    pub(crate) usage: Option<Usage>,
}

impl ArgumentUse {
    pub fn kernel(&self) -> &str {
        &self.argument.kernel
    }

    pub fn index(&self) -> u32 {
        self.argument.index
    }

    pub fn learn(&mut self, signature: &Signature, usage: Option<Usage>) {
        if self.argument.parameter.is_none() {
            self.argument = Argument::of(self.kernel(), self.index(), Some(signature));
        }
        self.usage = usage;
    }

    /// Whether the kernel has code that reads it. None if that cannot be told.
    pub fn reads(&self) -> Option<bool> {
        Some(self.usage.as_ref()?.reads.is_some())
    }

    /// Whether the kernel has code that writes it. None if that cannot be told.
    pub fn writes(&self) -> Option<bool> {
        Some(self.usage.as_ref()?.writes.is_some())
    }
}
