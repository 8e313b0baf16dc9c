//! Reports faults in the light of the calling thread's latest calls.

use super::process::Process;
use super::thread::Thread;
use clwhy_channel::Answer;
use clwhy_model::rules::general::follows;
use clwhy_model::{Fault, FaultClass, Site};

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

/// Reports faults of calls that the driver has accepted, from outside any OpenCL call.
pub fn report_accepted(process: &Process, faults: Vec<(Site, Fault)>) {
    let (link, shared) = (&process.link, &process.shared);
    for (site, fault) in faults {
        let class = fault.class();
        let (fault, class) = folded(fault, class);
        if let (id, true) = link.count(shared, site, &fault, class) {
            link.report(shared, id, site, fault, class, None);
            link.answer(Answer::accepted(id));
        }
    }
}
