//! Hands over two accesses that nothing keeps apart.
//!
//! A command that waits for a user event starts when the program says so, and the program may let
//! the other one end first. Such a conflict is put off until the user event has been completed.

use crate::rules::order::command_race::CommandRace;
use crate::rules::order::reported_access::{Action, ReportedAccess};
use crate::rules::order::still_mapped::StillMapped;
use crate::rules::process::gap::Gap;
use crate::state::races::{PendingAccess, Role, identity};
use crate::{ArgumentUse, Check, Fault, lock};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// Of the conflicts between two places that were put off, the latest so many stand for all.
const MOST_PUT_OFF: usize = 256;
/// A conflict between two places is settled again when its numbers differ, up to so many times.
const MOST_VARIANTS: u64 = 8;

pub fn weigh(check: &Check, conflict: [PendingAccess; 2]) {
    let [earlier, later] = &conflict;
    if earlier.may_be_over() || later.may_be_over() {
        return;
    }
    if !earlier.command.awaits_user_event() && !later.command.awaits_user_event() {
        return report(check, earlier, later);
    }
    let key = FxBuildHasher.hash_one((identity(earlier), identity(later)));
    let mut put_off = lock(&check.model.races.put_off);
    let alike = put_off.entry(key).or_default();
    if alike.len() == MOST_PUT_OFF {
        alike.pop_front();
    }
    alike.push_back(conflict);
}

/// A user event has been given its status.
pub fn weigh_again(check: &Check) {
    let put_off = std::mem::take(&mut *lock(&check.model.races.put_off));
    for conflict in put_off.into_values().flatten() {
        weigh(check, conflict);
    }
}

pub fn reported(it: &PendingAccess) -> ReportedAccess {
    let action = match &it.role {
        Role::Reads => Action::Reads,
        Role::Writes | Role::Hidden => Action::Writes,
        Role::Maps { writes, .. } => Action::Maps { writes: *writes },
        Role::Argument {
            kernel,
            index,
            launch,
            ..
        } => Action::Launches(Box::new(ArgumentUse {
            launch: launch.as_deref().cloned(),
            ..kernel.use_of(*index)
        })),
    };
    ReportedAccess {
        site: it.command.site,
        place: it.place,
        action,
    }
}

fn report(check: &Check, earlier: &PendingAccess, later: &PendingAccess) {
    if [earlier, later]
        .iter()
        .any(|it| matches!(it.role, Role::Hidden))
    {
        return check.note_gap(Gap::HiddenLaunch(earlier.command.site));
    }
    let key = |it: &PendingAccess, other: &PendingAccess| {
        let (area, other) = (&it.place.area, &other.place.area);
        let relation = (area.covers(other), area.meets(other).is_some());
        (identity(it), relation)
    };
    let numbers = [earlier, later].map(|it| match &it.role {
        Role::Argument { launch, .. } => (launch.as_ref().map(|it| it.hash_of_numbers()), 0),
        _ => (None, it.place.area.start),
    });
    let has_launch = numbers.iter().any(|(launch, _)| launch.is_some());
    let variant = has_launch.then(|| FxBuildHasher.hash_one(numbers) % MOST_VARIANTS);
    check.defer_at((key(earlier, later), key(later, earlier), variant), || {
        let accesses = [reported(earlier), reported(later)];
        let sees_all = check.model.sees_order();
        let fault: Fault = match earlier.is_map() {
            true => StillMapped {
                accesses,
                unmap: earlier.last_command().map(|it| it.site),
                sees_all,
            }
            .into(),
            false => CommandRace {
                accesses,
                same_queue: earlier.command.shares_queue_with(&later.command),
                sees_all,
            }
            .into(),
        };
        match later.command.site == check.site() {
            true => (check.full_site(), fault),
            false => (later.command.site, fault),
        }
    });
}
