//! Judges what was given for a kernel argument against what its parameter takes.
//!
//! Both are plain data, so the verdict can be reached in the program or in the clwhy process.

pub mod signature;

use crate::objects::{Memory, Named, Object};
use crate::rules::arguments::{
    argument_address, argument_kind, argument_size, argument_type, image_access,
};
use crate::rules::handles::context_mismatch::ContextMismatch;
use crate::rules::handles::released_object::ReleasedObject;
use crate::{Fault, FaultClass};
use clwhy_api::{Address, Kind, Status};
use clwhy_launch::signature::built_in_size;
use clwhy_launch::signature::{Parameter, Signature, Takes};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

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
        let parameter = signature
            .and_then(|it| it.parameters.get(index as usize))
            .cloned();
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
    let gap = if declared.ends_with('*') || name.is_empty() {
        ""
    } else {
        " "
    };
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

/// The `arg_size` and `arg_value` of `clSetKernelArg`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Given {
    pub size: u64,
    pub value: Value,
    /// The size is 0, on a device of OpenCL 3.1 or later: local memory may be empty there.
    pub may_be_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Null,
    Unreadable(Address),
    /// `arg_value` is a handle, not the address of one.
    HandleItself(Named),
    /// It points to a handle, or to a number that equals one.
    Object(Box<GivenObject>),
    ZeroWord,
    /// It points to eight bytes that are no handle.
    Word {
        word: u64,
        is_address: bool,
        is_svm: bool,
    },
    /// It points to four bytes.
    Bits(u32),
    Bytes,
    /// The pointer of `clSetKernelArgSVMPointer`.
    Svm,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GivenObject {
    pub named: Named,
    pub kind: Kind,
    /// The type and flags of a memory object.
    pub memory: Option<(u32, u64)>,
    released: Option<ReleasedObject>,
    elsewhere: Option<ContextMismatch>,
}

impl GivenObject {
    pub fn new(object: &Arc<Object>, elsewhere: Option<ContextMismatch>) -> Self {
        let usable = object.is_live() || object.is_borrowable();
        Self {
            named: object.named(),
            kind: object.kind(),
            memory: object.typed::<Memory>().map(|it| (it.mem_type(), it.flags)),
            released: (!usable).then(|| ReleasedObject::new(String::new(), object, false)),
            elsewhere,
        }
    }
}

impl Given {
    /// Whether this is wrong for most parameters, and worth waiting for the signature.
    pub fn is_suspicious(&self) -> bool {
        match &self.value {
            Value::Unreadable(_) | Value::HandleItself(_) => true,
            Value::Object(object) => object.released.is_some() || object.elsewhere.is_some(),
            _ => false,
        }
    }
}

/// An ordinary argument of a kernel whose signature the program's process does not know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doubt {
    pub kernel: String,
    pub(crate) index: u32,
    pub(crate) given: Given,
    pub(crate) sees_all: bool,
}

impl Doubt {
    /// The fault in an argument that the driver has accepted, or crashed on.
    pub fn settle(&self, signature: &Signature) -> Option<(Fault, FaultClass)> {
        let argument = Argument::of(&self.kernel, self.index, Some(signature));
        judge(&argument, &self.given, None, self.sees_all)
    }
}

pub fn judge(
    argument: &Argument,
    given: &Given,
    refusal: Option<Status>,
    sees_all: bool,
) -> Option<(Fault, FaultClass)> {
    if let Err(fault) = argument_address::check(argument, given) {
        return Some((fault.into(), FaultClass::Wrong));
    }
    let fault = first_fault(argument, given, refusal).err()?;
    // Where objects go unseen, an unknown or released handle may be a live one after all.
    let rests_on_handle =
        matches!(given.value, Value::Word { .. }) || matches!(fault, Fault::ReleasedObject(_));
    let sure = argument.certain && (sees_all || !rests_on_handle);
    let class = if sure || refusal.is_some() {
        fault.class()
    } else {
        FaultClass::Suspect
    };
    Some((fault, class))
}

fn first_fault(argument: &Argument, given: &Given, refusal: Option<Status>) -> Result<(), Fault> {
    if let Value::Object(object) = &given.value
        && !matches!(argument.takes(), Some(Takes::Value { .. } | Takes::Local))
    {
        let role = argument.to_string();
        if let Some(released) = &object.released {
            return Err(ReleasedObject {
                role,
                ..released.clone()
            }
            .into());
        }
        if let Some(elsewhere) = &object.elsewhere {
            return Err(ContextMismatch {
                role,
                ..elsewhere.clone()
            }
            .into());
        }
    }
    argument_kind::check(argument, given, refusal)?;
    argument_size::check(argument, given, refusal)?;
    argument_type::check(argument, given)?;
    Ok(image_access::check(argument, given)?)
}
