//! What calls of every subject require of their numbers, pointers and property lists.

use crate::Check;
use crate::failures::Leftover;
use crate::rules::general::property_list::{self, List};
use crate::rules::general::{bad_pointer::BadPointer, invalid_constant, negative_size};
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

impl Check<'_> {
    /// The list of keys and values that the call takes, if it takes one.
    pub(super) fn property_list(&self) -> Option<()> {
        match List::taken_by(self.id) {
            Some((list, position)) => self.keys(list, Address(self.words[position])),
            None => Some(()),
        }
    }

    pub(super) fn keys(&self, list: List, properties: Address) -> Option<()> {
        if properties.is_null() {
            return Some(());
        }
        self.pointer("properties", properties)?;
        // With no device in sight, the extension may well be there.
        let offers = |name: &str| {
            self.devices()
                .map(|it| it.offers(name))
                .reduce(|a, b| a || b)
                != Some(false)
        };
        self.ensure(property_list::check_certain(
            list,
            self.host.properties(properties),
            offers,
        ))
    }

    /// For the calls whose last parameters before any status are `pfn_notify` and `user_data`.
    pub(super) fn callback_data(&self) {
        let params = self.id.spec().params;
        let position = params.iter().position(|(name, _)| *name == "user_data");
        if position.is_some_and(|it| self.words[it] != 0 && self.words[it - 1] == 0) {
            self.raise(BadPointer::DataWithoutCallback);
        }
    }

    /// Requires a pointer that leads somewhere.
    pub(super) fn pointer(&self, name: &str, pointer: Address) -> Option<()> {
        if self.host.read(pointer, &mut [0]) {
            return Some(());
        }
        if !(pointer.is_null() && self.follow_leftover(Leftover::NullPointer)) {
            self.raise(BadPointer::new(name, pointer));
        }
        None
    }

    /// Requires the host side of a transfer. Vendors let it be memory that only a device can read,
    /// so here only NULL and its neighbours are wrong before the driver says so.
    pub(super) fn host_pointer(&self, name: &str, pointer: Address) -> Option<()> {
        const FIRST_PAGE: u64 = 4096;
        if pointer.0 < FIRST_PAGE || self.refused() {
            return self.pointer(name, pointer);
        }
        Some(())
    }

    /// Requires an origin or a region.
    pub(super) fn triple(&self, name: &str, pointer: Address) -> Option<[u64; 3]> {
        self.pointer(name, pointer)?;
        let triple = self.host.triple(pointer)?;
        let sensible = |(index, size): (usize, &u64)| {
            self.require(negative_size::check(|| format!("{name}[{index}]"), *size))
        };
        triple.iter().enumerate().all(sensible).then_some(triple)
    }

    /// Goes on only if the rule holds.
    pub(super) fn ensure(&self, verdict: Result<(), impl Into<crate::Fault>>) -> Option<()> {
        self.require(verdict).then_some(())
    }

    /// Goes on only if the driver has refused the call.
    pub(super) fn after_refusal(&self) -> Option<()> {
        self.refused().then_some(())
    }
}
