//! Reports faults in the light of the calling thread's latest calls.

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

pub fn report_accepted(process: &Process, faults: Vec<(Site, Fault)>) {
    faults
        .into_iter()
        .for_each(|(site, fault)| _ = report_one_accepted(process, site, fault));
}

/// The same for one fault.
pub fn report_one_accepted(process: &Process, site: Site, fault: Fault) -> FindingId {
    let (link, shared, class) = (&process.link, &process.shared, fault.class());
    let (fault, class) = folded(fault, class);
    let (id, is_new) = link.count(shared, site, &fault, class);
    if is_new {
        link.report(shared, id, site, fault, class, None);
        link.answer(Answer::accepted(id));
    }
    id
}
