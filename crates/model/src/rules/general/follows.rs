use crate::rules::prelude::*;
use crate::{FindingId, Page};
use clwhy_api::Effect;

page! {
    /// A call fails only because an earlier one did.
    ///
    /// It is given the NULL that a failed creation returned, a program whose build failed, or an event
    /// that a failed command never made. Such calls are listed under the first failure, and are no
    /// findings of their own. Neither are the transfers and mappings that a thread abandons right after
    /// a failure, as it does when an exception unwinds its stack, and the launches that only spread a NaN.
    "earlier-failure", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Follows {
    pub root: FindingId,
    /// The call only releases what was never made, or is no failure of its own, so the program may well have coped.
    pub cleanup: bool,
    /// What becomes of a call that does not fail itself.
    pub aftermath: Option<String>,
}

/// Folds a command that is left unfinished under the failure that its thread is cleaning up
/// after. `calls` are the thread's latest calls, oldest first.
pub fn check(
    rule: &Page,
    calls: impl DoubleEndedIterator<Item = (CallId, Option<Status>, Option<FindingId>)>,
) -> Option<Follows> {
    let mut ended = calls
        .rev()
        .filter_map(|(call, status, finding)| Some((call, status?, finding)));
    let (_, status, finding) = ended.find(|(call, ..)| !tidies_up(*call))?;
    Some(Follows {
        root: finding.filter(|_| !status.is_success())?,
        cleanup: true,
        aftermath: Some(format!(
            "was left unfinished by the cleanup ({})",
            rule.name
        )),
    })
}

/// False for a call that only asks, counts references or flushes.
pub fn does_work(call: CallId) -> bool {
    use {CallId::*, Effect::*};
    !matches!(call.spec().effect, Answers | Retains | Releases)
        && !matches!(call, clFlush | clGetPlatformIDs | clGetDeviceIDs)
}

/// What destructors and error handlers call.
fn tidies_up(call: CallId) -> bool {
    use CallId::*;
    let unmaps = matches!(call, clEnqueueUnmapMemObject | clEnqueueSVMUnmap);
    !does_work(call) || unmaps || matches!(call, clFinish | clSVMFree)
}

impl Rule for Follows {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        Diagnosis {
            label: self.aftermath.clone(),
            ..Diagnosis::new("fails because an earlier call did")
        }
    }

    fn key(&self) -> u64 {
        self.root.0
    }
}
