//! Explains a wait that does not end. The clwhy process watches the waits.

use crate::rules::events::unset_user_event::{self, HangProof};
use crate::rules::order::unflushed_command;
use crate::{Fault, Site, Wait, WaitKind};

/// Why the wait would not end, if there is a reason.
pub fn blame(wait: &Wait, proof: HangProof) -> Option<(Site, Fault)> {
    if wait.kind() == WaitKind::MayAwaitCallback && proof == HangProof::None {
        return None;
    }
    if let Err(fault) = unset_user_event::check_stall(wait, proof) {
        return Some((wait.site, fault.into()));
    }
    let fault = unflushed_command::check_stall(wait).err()?;
    Some((fault.site(), fault.into()))
}
