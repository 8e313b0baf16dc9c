//! Explains a wait that does not end. The clwhy process watches the waits.

use crate::rules::events::unset_user_event::{Proof, UnsetUserEvent};
use crate::rules::order::unflushed_command::{Reliance, UnflushedCommand};
use crate::{Fault, Manner, Site, Wait};

/// Why the wait would not end, if there is a reason.
pub fn blame(wait: &Wait, proof: Proof) -> Option<(Site, Fault)> {
    let (site, manner) = (wait.site, wait.manner());
    if manner == Manner::MayAwaitCallback && proof == Proof::None {
        return None;
    }
    if !wait.user_events.is_empty() {
        let wait = wait.clone();
        return Some((site, UnsetUserEvent { wait, proof }.into()));
    }
    let loan = wait.unflushed.as_ref()?;
    let reliance = match manner {
        Manner::Polls if loan.user == site => Reliance::Polling,
        Manner::MayAwaitCallback if loan.user == site => Reliance::Callback,
        _ => Reliance::WaitList(site),
    };
    Some((
        loan.user,
        UnflushedCommand::new(loan, reliance, false).into(),
    ))
}
