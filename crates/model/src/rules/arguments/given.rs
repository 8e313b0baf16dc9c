//! What `clSetKernelArg` was given, as plain data that the clwhy process can judge too.

use crate::rules::handles::context_mismatch::{self, ContextMismatch};
use crate::rules::handles::released_object::{self, ReleasedObject};
use crate::rules::prelude::*;
use clwhy_api::Kind;
use std::sync::Arc;

/// The `arg_size` and `arg_value` of `clSetKernelArg`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GivenArgument {
    pub size: u64,
    pub value: GivenValue,
    /// The size is 0, on a device of OpenCL 3.1 or later: local memory may be empty there.
    pub may_be_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GivenValue {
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
        /// The call that takes it, if it leads into memory of the context.
        setter: Option<CallId>,
    },
    /// It points to four bytes.
    Bits(u32),
    Bytes,
    /// The pointer of this call, such as `clSetKernelArgSVMPointer`.
    Pointer(CallId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GivenObject {
    pub named: Named,
    pub kind: Kind,
    /// The type and flags of a memory object.
    pub memory: Option<(u32, u64)>,
    pub released: Option<ReleasedObject>,
    pub elsewhere: Option<ContextMismatch>,
}

impl GivenObject {
    pub fn new(kernel: &Arc<Object>, object: &Arc<Object>) -> Self {
        Self {
            named: object.named(),
            kind: object.kind(),
            memory: object.typed::<Memory>().map(|it| (it.mem_type(), it.flags)),
            released: released_object::check(object, "", false, false).err(),
            elsewhere: context_mismatch::check(kernel, object, "").err(),
        }
    }
}

impl GivenArgument {
    /// Whether this is wrong for most parameters, and worth waiting for the signature.
    pub fn is_suspicious(&self) -> bool {
        match &self.value {
            GivenValue::Unreadable(_) | GivenValue::HandleItself(_) => true,
            GivenValue::Object(object) => object.released.is_some() || object.elsewhere.is_some(),
            _ => false,
        }
    }
}
