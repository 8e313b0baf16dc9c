//! Deferred checks: those that need a kernel's source, which only the clwhy process reads.
//!
//! A check lists an [`ArgumentUse`] for each argument in question. The clwhy process fills in what
//! the source shows, and the check's verdict is then a finding, a note or nothing.

use crate::argument::{Argument, ArgumentUse};
use crate::rules::arguments::given::{GivenArgument, GivenValue};
use crate::rules::arguments::{
    argument_address, argument_kind, argument_size, argument_type, image_access,
};
use crate::rules::handles::context_mismatch::ContextMismatch;
use crate::rules::handles::released_object::ReleasedObject;
use crate::{Fault, FaultClass};
use clwhy_api::Status;
use clwhy_launch::signature::Takes;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum DeferredCheck {
    /// Of an accepted call. It rests on what a kernel does with its arguments.
    Fault(Fault),
    /// It is sent before the driver sees the call, and rests on the kernel's signature.
    Argument(Box<SetArgument>),
}

/// An argument that looks ordinary, of a kernel whose signature the probe does not know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetArgument {
    pub(crate) subject: ArgumentUse,
    pub(crate) given: GivenArgument,
    pub(crate) sees_all: bool,
}

impl DeferredCheck {
    pub fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        match self {
            Self::Fault(fault) => fault.uses(),
            Self::Argument(it) => vec![&mut it.subject],
        }
    }

    /// Once its uses have been looked up, as far as they can be.
    pub fn verdict(self) -> Option<(Fault, FaultClass)> {
        match self {
            Self::Fault(fault) => fault.verdict().map(|class| (fault, class)),
            Self::Argument(it) if it.subject.argument.parameter.is_none() => None,
            Self::Argument(it) => judge(&it.subject.argument, &it.given, None, it.sees_all),
        }
    }
}

/// Holds what an argument was given against its parameter, in either process.
pub fn judge(
    argument: &Argument,
    given: &GivenArgument,
    refusal: Option<Status>,
    sees_all: bool,
) -> Option<(Fault, FaultClass)> {
    if let Err(fault) = argument_address::check(argument, given) {
        return Some((fault.into(), FaultClass::Wrong));
    }
    let fault = first_fault(argument, given, refusal).err()?;
    // Where objects go unseen, an unknown or released handle may be a live one after all.
    let rests_on_handle =
        matches!(given.value, GivenValue::Word { .. }) || matches!(fault, Fault::ReleasedObject(_));
    let sure = argument.certain && (sees_all || !rests_on_handle);
    let class = if sure || refusal.is_some() {
        fault.class()
    } else {
        FaultClass::Suspect
    };
    Some((fault, class))
}

fn first_fault(
    argument: &Argument,
    given: &GivenArgument,
    refusal: Option<Status>,
) -> Result<(), Fault> {
    if let GivenValue::Object(object) = &given.value
        && !matches!(argument.takes(), Some(Takes::Value { .. } | Takes::Local))
    {
        let role = argument.to_string();
        if let Some(it) = object.released.clone() {
            return Err(ReleasedObject { role, ..it }.into());
        }
        if let Some(it) = object.elsewhere.clone() {
            return Err(ContextMismatch { role, ..it }.into());
        }
    }
    argument_kind::check(argument, given, refusal)?;
    argument_size::check(argument, given, refusal)?;
    argument_type::check(argument, given)?;
    Ok(image_access::check(argument, given)?)
}
