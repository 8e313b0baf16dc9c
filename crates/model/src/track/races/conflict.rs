//! Hands over two accesses that nothing keeps apart.
//!
//! A command that waits for a user event starts when the program says so, and the program may let
//! the other one end first. Such a conflict is postponed until the user event has been completed.

use crate::rules::order::{command_race, still_mapped};
use crate::rules::process::gap::Gap;
use crate::state::races::{PendingAccess, Role};
use crate::{Check, lock};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// Of the postponed conflicts between two places, the latest so many stand for all.
const MOST_POSTPONED: usize = 256;
/// A conflict between two places is settled again when its numbers differ, up to so many times.
const MOST_VARIANTS: u64 = 8;

/// Whether the two must not be in progress at once, as far as the calls show.
pub fn exists(earlier: &PendingAccess, later: &PendingAccess) -> bool {
    command_race::check(earlier, later).is_some() || still_mapped::check(earlier, later).is_some()
}

pub fn report_or_postpone(check: &Check, conflict: [PendingAccess; 2]) {
    let [earlier, later] = &conflict;
    if earlier.may_be_over() || later.may_be_over() {
        return;
    }
    if !earlier.command.awaits_user_event() && !later.command.awaits_user_event() {
        return report(check, earlier, later);
    }
    let key = FxBuildHasher.hash_one((earlier.identity(), later.identity()));
    let mut postponed = lock(&check.model.races.postponed);
    let alike = postponed.entry(key).or_default();
    if alike.len() == MOST_POSTPONED {
        alike.pop_front();
    }
    alike.push_back(conflict);
}

/// A user event has been given its status.
pub fn retry_postponed(check: &Check) {
    let postponed = std::mem::take(&mut *lock(&check.model.races.postponed));
    for conflict in postponed.into_values().flatten() {
        report_or_postpone(check, conflict);
    }
}

fn report(check: &Check, earlier: &PendingAccess, later: &PendingAccess) {
    if earlier.is_hidden() || later.is_hidden() {
        return check.note_gap(Gap::HiddenLaunch(earlier.command.site));
    }
    let side = |it: &PendingAccess, other: &PendingAccess| {
        let covers = it.place.area.covers(&other.place.area);
        (it.identity(), (covers, it.shares_bytes_with(other)))
    };
    let numbers = [earlier, later].map(|it| match &it.role {
        Role::Argument { launch, .. } => (launch.as_ref().map(|it| it.hash_of_numbers()), 0),
        _ => (None, it.place.area.start),
    });
    let has_launch = numbers.iter().any(|(launch, _)| launch.is_some());
    let variant = has_launch.then(|| FxBuildHasher.hash_one(numbers) % MOST_VARIANTS);
    let key = (side(earlier, later), side(later, earlier), variant);
    let site = || match later.command.site == check.site() {
        true => check.full_site(),
        false => later.command.site,
    };
    let sees_all = check.model.sees_order();
    if let Some(fault) = command_race::check(earlier, later) {
        check.defer_at(key, || (site(), fault(sees_all).into()));
    } else if let Some(fault) = still_mapped::check(earlier, later) {
        check.defer_at(key, || (site(), fault(sees_all).into()));
    }
}
