use crate::rules::order::long_wait::with_launches;
use crate::rules::prelude::*;
use crate::state::order::VectorClock;
use crate::{Wait, WaitKind};

page! {
    /// A call waits for a user event that nothing completes.
    ///
    /// The wait may be indirect: through a wait list, or behind an earlier command of an in-order
    /// queue. It is an error, shown while the program hangs, once the event has been released or
    /// every thread is blocked for good. If the program is stopped before that, it is a warning,
    /// as it is where the driver lets the wait end without a status.
    "unset-user-event", [], ["clFinish", "clWaitForEvents", "clEnqueue*", "clGetEventInfo", "clSetEventCallback", "clReleaseCommandQueue"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnsetUserEvent {
    wait: Box<Wait>,
    proof: HangProof,
}

/// How it is known that the wait does not end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HangProof {
    Released,
    /// It does on this driver, though the event was released.
    ReleasedYetReturned,
    AllThreadsBlocked,
    /// It is not: the program was stopped during the wait.
    None,
}

/// What shows that the wait does not end, if anything does.
pub fn proof(wait: &Wait, all_threads_are_blocked: bool) -> Option<HangProof> {
    let is_released = wait.user_events.iter().any(|it| it.released.is_some());
    match wait.kind() {
        WaitKind::Blocks | WaitKind::Polls if is_released => Some(HangProof::Released),
        WaitKind::Polls => None,
        _ => all_threads_are_blocked.then_some(HangProof::AllThreadsBlocked),
    }
}

/// Of a wait that does not end.
pub fn check_stall(wait: &Wait, proof: HangProof) -> Result<(), UnsetUserEvent> {
    fault_if(!wait.user_events.is_empty(), || UnsetUserEvent {
        wait: wait.clone().into(),
        proof,
    })
}

/// Of a wait that has ended: some drivers let commands go on once their user event is released.
/// Returns a key that tells repeats, and the fault of the wait at a site.
pub fn check_returned(
    awaited: &VectorClock,
) -> Option<([Site; 2], impl FnOnce(Site) -> UnsetUserEvent)> {
    let mut events = awaited.incomplete_user_events();
    let key = events.find_map(|it| Some([it.born, *it.released.get()?]))?;
    let fault = |site| UnsetUserEvent {
        wait: Wait::new(site, awaited).into(),
        proof: HangProof::ReleasedYetReturned,
    };
    Some((key, fault))
}

impl Rule for UnsetUserEvent {
    fn describe(&self) -> Diagnosis {
        let diagnosis = Diagnosis::new(match (self.wait.kind(), self.proof) {
            (WaitKind::MayAwaitCallback, _) => {
                "sets a callback that the program likely waits for, behind a user event that no thread is left to complete"
            }
            (_, HangProof::ReleasedYetReturned) => {
                "waits for a user event that was released without a status: this driver went on, and others wait for ever"
            }
            (_, HangProof::Released) => {
                "waits for ever, for a user event that was released without a status"
            }
            (_, HangProof::AllThreadsBlocked) => {
                "waits for ever, for a user event that no thread is left to complete"
            }
            (WaitKind::Polls, _) => {
                "polled in vain, likely because it waits for a user event that nothing completed"
            }
            (WaitKind::Blocks, _) => {
                "never returned, likely because it waits for a user event that nothing completed"
            }
        });
        let blocked = "every thread of the process is blocked, with no time limit";
        let diagnosis = (self.wait.user_events.iter())
            .fold(diagnosis, |diagnosis, event| event.point_to(diagnosis))
            .note_if(self.proof == HangProof::AllThreadsBlocked, blocked)
            .help("call clSetUserEventStatus before the wait, or from another thread");
        with_launches(diagnosis, &self.wait)
    }

    fn class(&self) -> FaultClass {
        match self.proof {
            HangProof::None => FaultClass::Blocking,
            HangProof::ReleasedYetReturned => FaultClass::Likely,
            _ if self.wait.kind() == WaitKind::MayAwaitCallback => FaultClass::Likely,
            _ => FaultClass::Wrong,
        }
    }
}
