//! What calls of every subject require of their numbers, pointers and property lists.

use crate::Fault;
use crate::check::{Check, Checked, OrStop, Stop};
use crate::rules::general::property_list::{self, PropertyOwner};
use crate::rules::general::{bad_pointer, invalid_constant, negative_size};
use crate::state::failures::Leftover;
use crate::state::objects::DeviceFacts;
use clwhy_api::Address;
use clwhy_api::param::Meaning;
use clwhy_api::status::CL_INVALID_VALUE;
use std::fmt::Display;

/// What the call table alone says of numbers, constants and properties. It stops at a size that
/// makes no sense, since every other complaint about that would only distract.
#[inline]
pub fn plain_arguments(check: &Check) -> Checked {
    let mut sensible = true;
    let spec = check.id.spec();
    for position in spec.numbers.clone() {
        let ((name, meaning), word) = (spec.params[position], check.words[position]);
        match meaning {
            Meaning::Size => sensible &= check.require(negative_size::check(name, word)),
            Meaning::Enum(_) | Meaning::Flags(_)
                if check.refused_with(CL_INVALID_VALUE)
                    || !invalid_constant::may_be_of_extension(meaning, word) =>
            {
                check.require(invalid_constant::check_parameter(
                    (name, meaning),
                    word,
                    offers(check),
                ));
            }
            _ => {}
        }
    }
    if !sensible {
        return Err(Stop::Reported);
    }
    match given_list(check) {
        Some(_) => property_list(check),
        None => Ok(()),
    }
}

/// The list of keys and values that the call is given, if it is given one.
#[inline]
pub fn given_list(check: &Check) -> Option<(PropertyOwner, Address)> {
    let (list, position) = PropertyOwner::taken_by(check.id)?;
    Some((list, Address(check.words[position]))).filter(|it| !it.1.is_null())
}

pub fn property_list(check: &Check) -> Checked {
    if let Some((list, at)) = given_list(check) {
        pointer(check, "properties", at)?;
        // With no device in sight, the extension may well be there.
        let may_offer = |name: &str| offers(check)(name) || check.devices().next().is_none();
        property_list::check_certain(list, check.memory().properties(at), may_offer)?;
    }
    Ok(())
}

/// Tells whether any of the call's devices has an extension.
pub fn offers(check: &Check) -> impl Fn(&str) -> bool + Copy {
    |extension| check.devices().any(|device| device.offers(extension))
}

/// The rule must hold for one of the call's devices.
pub fn on_any_device<F: Into<Fault>>(
    check: &Check,
    rule: impl Fn(&DeviceFacts) -> Result<(), F>,
) -> Checked {
    let verdict = check.devices().map(rule).reduce(Result::or);
    Ok(verdict.unwrap_or(Ok(()))?)
}

/// For the calls whose last parameters before any status are `pfn_notify` and `user_data`.
pub fn callback_data(check: &Check) {
    let (params, words) = (check.id.spec().params, check.words);
    if let Some(at) = params.iter().position(|(name, _)| *name == "user_data") {
        check.require(bad_pointer::check_callback(words[at - 1], words[at]));
    }
}

/// Stops if a failed call left this value behind, and folds this call under that one.
pub fn unless_leftover(check: &Check, leftover: Leftover) -> Checked {
    match check.follow_leftover(leftover) {
        true => Err(Stop::Reported),
        false => Ok(()),
    }
}

/// Requires a pointer that leads somewhere.
pub fn pointer(check: &Check, name: impl Display, at: Address) -> Checked {
    if at.is_null() {
        unless_leftover(check, Leftover::NullPointer)?;
    }
    Ok(bad_pointer::check(check.memory(), name, at)?)
}

/// Requires that each pointer of an array leads somewhere.
pub fn pointers(check: &Check, name: &str, array: Address, count: u64) -> Checked {
    let mut elements = check.memory().words(array, count).map(Address).enumerate();
    elements.try_for_each(|(index, at)| pointer(check, format_args!("{name}[{index}]"), at))
}

/// Requires the host side of a transfer. Vendors let it be memory that only a device can read,
/// so here only NULL and its neighbours are wrong before the driver says so.
pub fn host_pointer(check: &Check, name: &str, at: Address) -> Checked {
    const FIRST_PAGE: u64 = 4096;
    if at.0 < FIRST_PAGE || check.refused() {
        pointer(check, name, at)?;
    }
    Ok(())
}

/// Requires an origin or a region.
pub fn triple(check: &Check, name: impl Display, at: Address) -> Checked<[u64; 3]> {
    pointer(check, &name, at)?;
    let triple = check.memory().triple(at).or_unreadable()?;
    negative_size::check_each(name, triple)?;
    Ok(triple)
}
