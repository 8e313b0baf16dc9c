//! Keeps where an access has gone, for the checks of values and for a trail.

use super::Writer;
use super::access::Touch;
use super::spans::flag;
use crate::instrument::source::read::{Id, Node};
use clwhy_launch::instrumented::Space;
use std::fmt::Write;

/// A place of which only the address space is known.
pub fn somewhere(space: Option<Space>) -> &'static str {
    match space {
        Some(Space::Global) => "CLWHY_SOMEWHERE(CLWHY_IN_GLOBAL)",
        Some(Space::Constant) => "CLWHY_SOMEWHERE(CLWHY_IN_CONSTANT)",
        Some(Space::Local) => "CLWHY_SOMEWHERE(CLWHY_IN_LOCAL)",
        Some(Space::Private) | None => "CLWHY_SOMEWHERE(CLWHY_IN_PRIVATE)",
    }
}

fn variable(id: Id) -> String {
    format!("clwhy_place{id}")
}

impl Writer<'_, '_> {
    /// Gives the variable that has the place once the lvalue or the call has been evaluated. It must be
    /// asked for before their text is made.
    pub(super) fn locate(&mut self, access: &Node, space: Option<Space>) -> String {
        let name = variable(access.id);
        if self.located.insert(access.id) {
            _ = writeln!(
                self.body.declarations,
                "ulong {name} = {};",
                somewhere(space)
            );
        }
        name
    }

    /// An expression that sets that variable, followed by `end`. Empty if the place is not wanted.
    pub(super) fn keep_place(&self, access: &Node, touch: &Touch, end: &str) -> String {
        let Touch {
            span, at, element, ..
        } = touch;
        let (name, space) = (variable(access.id), flag(touch.space));
        let wanted = self.located.contains(&access.id);
        String::from_iter(
            wanted.then(|| format!("{name} = clwhy_place({span}, {at}, {element}, {space}){end}")),
        )
    }

    /// The same for a call that uses the image of this span, followed by a comma.
    pub(super) fn keep_image(&self, call: &Node, span: &str) -> String {
        let wanted = self.located.contains(&call.id);
        String::from_iter(
            wanted.then(|| format!("{} = CLWHY_WHOLE({span}.region), ", variable(call.id))),
        )
    }
}
