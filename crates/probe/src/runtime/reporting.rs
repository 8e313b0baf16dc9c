//! Reports faults in the light of the calling thread's latest calls.

use super::marks::{self, TracedCall};
use super::process::Process;
use super::thread::Thread;
use clwhy_channel::Answer;
use clwhy_model::rules::general::follows;
use clwhy_model::{Fault, FaultClass, FindingId, Site};

/// The fault as it is to be reported: under an earlier failure, if it is part of the cleanup.
pub fn folded(fault: Fault, class: FaultClass) -> (Fault, FaultClass) {
    let calls = || {
        let calls = Thread::attached().map(|it| it.log.recent());
        let calls = calls.unwrap_or_default().into_iter();
        calls.map(|it| (it.call, it.status, it.finding))
    };
    let cleanup = (fault.may_follow_cleanup()).then(|| follows::check(fault.page(), calls()));
    cleanup
        .flatten()
        .map_or((fault, class), |it| (it.into(), FaultClass::Wrong))
}

/// For faults that are found in no call.
pub fn report_accepted(process: &Process, faults: Vec<(Site, Fault)>) {
    for (site, fault) in faults {
        report(process, None, site, fault);
    }
}

/// For faults of this call, which may have returned long ago.
pub fn report_accepted_of(process: &Process, call: TracedCall, faults: Vec<(Site, Fault)>) {
    for (site, fault) in faults {
        report_one_accepted(process, call, site, fault);
    }
}

/// The same for one fault.
pub fn report_one_accepted(
    process: &Process,
    call: TracedCall,
    site: Site,
    fault: Fault,
) -> FindingId {
    // A call that is still unrecorded by now has been lost.
    report(
        process,
        Some(call).filter(|it| *it != TracedCall::UPCOMING),
        site,
        fault,
    )
}

fn report(process: &Process, call: Option<TracedCall>, site: Site, fault: Fault) -> FindingId {
    let (link, shared, class) = (&process.link, &process.shared, fault.class());
    let (fault, class) = folded(fault, class);
    let (id, is_new) = link.count(shared, site, &fault, class);
    if is_new {
        call.inspect(|it| marks::mark(process, id, *it));
        link.report(shared, id, site, fault, class, None);
        link.answer(Answer::accepted(id));
    }
    id
}
