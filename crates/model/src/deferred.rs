//! Judges a kernel argument against its parameter, in the program or in the clwhy process.

use crate::argument::Argument;
use crate::rules::arguments::given::{Given, Value};
use crate::rules::arguments::{
    argument_address, argument_kind, argument_size, argument_type, image_access,
};
use crate::rules::handles::context_mismatch::ContextMismatch;
use crate::rules::handles::released_object::ReleasedObject;
use crate::{Fault, FaultClass};
use clwhy_api::Status;
use clwhy_launch::signature::{Signature, Takes};
use serde::{Deserialize, Serialize};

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
