//! What a rule consists of: a page, a typed fault with its words, and a function that checks for it.

mod diagnosis;
mod page;

pub use diagnosis::{Binding, Cause, Diagnosis, Excerpt, RelatedCall, RelatedCode};
pub use page::{Example, Page};

use crate::ArgumentUse;
use serde::{Deserialize, Serialize};

/// How the driver's answer bears on a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum FaultClass {
    /// An error whatever the driver answers.
    Wrong,
    /// An error, but only a warning where this driver accepts it.
    Forbidden,
    /// A warning whatever the driver answers.
    Likely,
    /// An error only if the driver refuses the call or the program crashes.
    Suspect,
    /// A warning only if the call never returns.
    Blocking,
    /// A note, unless other failures follow from it.
    Harmless,
    /// The program may only be asking. A note, unless the program fails and this is its last.
    Question,
}

/// A typed fault. It carries its numbers, and gets its words only when it is shown.
pub trait Rule {
    /// The class of all its faults, unless [`Self::class`] tells them apart.
    const CLASS: FaultClass = FaultClass::Forbidden;

    fn describe(&self) -> Diagnosis;

    fn class(&self) -> FaultClass {
        Self::CLASS
    }

    /// Tells apart faults of one rule at one site, such as those of two arguments.
    fn key(&self) -> u64 {
        0
    }

    /// Of a deferred check: the kernel arguments that it rests on, for the source to tell about.
    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        Vec::new()
    }

    /// Of a deferred check whose uses have been looked up, as far as they can be. None if the source
    /// clears it, and `Harmless` if the source cannot tell.
    fn verdict(&self) -> Option<FaultClass> {
        Some(self.class())
    }
}
