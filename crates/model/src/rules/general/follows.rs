use crate::FindingId;
use crate::rules::prelude::*;

page! {
    /// A call fails only because an earlier one did.
    ///
    /// It is given the NULL that a failed creation returned, a program whose build failed, or an event
    /// that a failed command never made. Such calls are listed under the first failure, and are no
    /// findings of their own.
    "earlier-failure", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Follows {
    pub root: FindingId,
    /// The call only releases what was never made, so the program may well have coped.
    pub cleanup: bool,
}

impl Rule for Follows {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new("fails because an earlier call did")
    }

    fn stance(&self) -> Stance {
        Stance::Wrong
    }

    fn key(&self) -> u64 {
        self.root.0
    }
}
