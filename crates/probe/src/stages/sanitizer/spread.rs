//! Folds the launches that only spread a NaN under the one that had it first.

use super::summary::Summary;
use crate::runtime::report_one_accepted;
use clwhy_model::rules::general::follows::Follows;
use clwhy_model::{Fault, FindingId, Site, lock};
use rustc_hash::FxHashMap;
use std::sync::Mutex;

#[derive(Default)]
pub struct Spread(Mutex<Roots>);

#[derive(Default)]
struct Roots {
    /// The latest that has been stored. Copies and unchecked launches carry it on unseen.
    latest: Option<FindingId>,
    by_storage: FxHashMap<u64, FindingId>,
}

impl Spread {
    pub fn forget(&self, storage: u64) {
        lock(&self.0).by_storage.remove(&storage);
    }

    /// For the faults of one launch of this kernel.
    pub fn report(
        &self,
        launch: &Summary,
        kernel: &str,
        faults: impl IntoIterator<Item = (Site, Fault)>,
    ) {
        let mut followed = Vec::new();
        for (site, fault) in faults {
            self.report_one(launch, kernel, (site, fault), &mut followed);
        }
    }

    /// The launch counts once for each finding that it spreads, and those so far are `followed`.
    fn report_one(
        &self,
        launch: &Summary,
        kernel: &str,
        (site, fault): (Site, Fault),
        followed: &mut Vec<FindingId>,
    ) {
        let report = |fault| report_one_accepted(launch.process, launch.call, site, fault);
        let Some(journey) = fault.journey() else {
            report(fault);
            return;
        };
        let (source, destination) = (journey.source(), journey.destination());
        let root = source.and_then(|(storage, is_from_host)| {
            let roots = lock(&self.0);
            roots
                .by_storage
                .get(&storage)
                .copied()
                .or(roots.latest.filter(|_| !is_from_host))
        });
        let follows = |root| Follows {
            root,
            cleanup: true,
            aftermath: Some(format!("ran `{kernel}`, which spreads it")),
        };
        if let Some(root) = root.filter(|it| !followed.contains(it)) {
            report(Fault::from(follows(root)));
        }
        let root = root.unwrap_or_else(|| report(fault));
        followed.push(root);
        let mut roots = lock(&self.0);
        if let Some(storage) = destination {
            roots.latest = Some(root);
            roots.by_storage.entry(storage).or_insert(root);
        }
    }
}
