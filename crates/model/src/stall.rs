//! Explains a wait that does not end. The clwhy process watches the waits.

use crate::rules::events::unset_user_event::{Proof, UnsetUserEvent};
use crate::rules::order::unflushed_command::{Reliance, UnflushedCommand};
use crate::{Fault, Site, Wait, WaitKind};

/// Why the wait would not end, if there is a reason.
pub fn blame(wait: &Wait, proof: Proof) -> Option<(Site, Fault)> {
    let (site, kind) = (wait.site, wait.kind());
    if kind == WaitKind::MayAwaitCallback && proof == Proof::None {
        return None;
    }
    if !wait.user_events.is_empty() {
        let wait = wait.clone();
        return Some((site, UnsetUserEvent { wait, proof }.into()));
    }
    let dependency = wait.unflushed.as_ref()?;
    let reliance = match kind {
        WaitKind::Polls if dependency.dependent == site => Reliance::Polling,
        WaitKind::MayAwaitCallback if dependency.dependent == site => Reliance::Callback,
        _ => Reliance::WaitList(site),
    };
    Some((
        dependency.dependent,
        UnflushedCommand::new(dependency, reliance, false).into(),
    ))
}
