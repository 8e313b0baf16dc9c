//! What calls of every subject require of their numbers, pointers and property lists.

use crate::Check;
use crate::rules::general::bad_pointer::BadPointer;
use crate::rules::general::property_list::{self, List};
use crate::rules::general::{invalid_constant, negative_size};
use crate::state::failures::Leftover;
use clwhy_api::Address;
use clwhy_api::param::Meaning;
use clwhy_api::status::CL_INVALID_VALUE;

/// What the call table alone says of numbers and constants. False if a size makes no sense, since
/// every other complaint about it would only distract.
pub fn plain_arguments(check: &Check) -> bool {
    let mut sensible = true;
    let params = check.id.spec().params;
    for (position, (&(name, meaning), &word)) in params.iter().zip(check.words).enumerate() {
        match meaning {
            Meaning::Size => sensible &= check.require(negative_size::check(|| name.into(), word)),
            Meaning::Enum(_) | Meaning::Flags(_)
                if check.refused_with(CL_INVALID_VALUE)
                    || !invalid_constant::may_be_of_extension(meaning, word) =>
            {
                check.require(invalid_constant::check_parameter(check.id, position, word));
            }
            _ => {}
        }
    }
    sensible
}

/// The list of keys and values that the call takes, if it takes one.
pub fn property_list(check: &Check) -> Option<()> {
    match List::taken_by(check.id) {
        Some((list, position)) => keys(check, list, Address(check.words[position])),
        None => Some(()),
    }
}

pub fn keys(check: &Check, list: List, properties: Address) -> Option<()> {
    if properties.is_null() {
        return Some(());
    }
    pointer(check, "properties", properties)?;
    // With no device in sight, the extension may well be there.
    let offers = |name: &str| {
        check
            .devices()
            .map(|it| it.offers(name))
            .reduce(|a, b| a || b)
            != Some(false)
    };
    check.ensure(property_list::check_certain(
        list,
        check.memory().properties(properties),
        offers,
    ))
}

/// For the calls whose last parameters before any status are `pfn_notify` and `user_data`.
pub fn callback_data(check: &Check) {
    let params = check.id.spec().params;
    let position = params.iter().position(|(name, _)| *name == "user_data");
    if position.is_some_and(|it| check.words[it] != 0 && check.words[it - 1] == 0) {
        check.raise(BadPointer::DataWithoutCallback);
    }
}

/// Requires a pointer that leads somewhere.
pub fn pointer(check: &Check, name: &str, at: Address) -> Option<()> {
    if check.host.read(at, &mut [0]) {
        return Some(());
    }
    if !(at.is_null() && check.follow_leftover(Leftover::NullPointer)) {
        check.raise(BadPointer::new(name, at));
    }
    None
}

/// Requires the host side of a transfer. Vendors let it be memory that only a device can read,
/// so here only NULL and its neighbours are wrong before the driver says so.
pub fn host_pointer(check: &Check, name: &str, at: Address) -> Option<()> {
    const FIRST_PAGE: u64 = 4096;
    if at.0 < FIRST_PAGE || check.refused() {
        return pointer(check, name, at);
    }
    Some(())
}

/// Requires an origin or a region.
pub fn triple(check: &Check, name: &str, at: Address) -> Option<[u64; 3]> {
    pointer(check, name, at)?;
    let triple = check.memory().triple(at)?;
    let sensible = |(index, size): (usize, &u64)| {
        check.require(negative_size::check(|| format!("{name}[{index}]"), *size))
    };
    triple.iter().enumerate().all(sensible).then_some(triple)
}
