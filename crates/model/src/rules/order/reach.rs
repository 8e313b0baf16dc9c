//! Whether two commands, of which one writes, touch the same byte.

use super::party::Party;

/// None where a kernel's source does not show it.
pub fn collide(a: &Party, b: &Party) -> Option<bool> {
    let takes_in =
        |transfer: &Party, launch: &Party| transfer.place.area.covers(&launch.place.area);
    match (a.argument(), b.argument()) {
        (None, None) => Some(true),
        (None, Some(_)) => takes_in(a, b).then_some(true),
        (Some(_), None) => takes_in(b, a).then_some(true),
        (Some(_), Some(_)) => None,
    }
}
