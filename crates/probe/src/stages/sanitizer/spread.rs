//! Folds the launches that only spread a NaN under the one that had it first.

use crate::runtime::{Process, report_one_accepted};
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
        process: &Process,
        kernel: &str,
        faults: impl IntoIterator<Item = (Site, Fault)>,
    ) {
        let mut followed = Vec::new();
        for (site, fault) in faults {
            self.report_one(process, kernel, (site, fault), &mut followed);
        }
    }

    /// The launch counts once for each finding that it spreads, and those so far are `followed`.
    fn report_one(
        &self,
        process: &Process,
        kernel: &str,
        (site, fault): (Site, Fault),
        followed: &mut Vec<FindingId>,
    ) {
        let Some(journey) = fault.journey() else {
            report_one_accepted(process, site, fault);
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
            report_one_accepted(process, site, Fault::from(follows(root)));
        }
        let root = root.unwrap_or_else(|| report_one_accepted(process, site, fault));
        followed.push(root);
        let mut roots = lock(&self.0);
        if let Some(storage) = destination {
            roots.latest = Some(root);
            roots.by_storage.entry(storage).or_insert(root);
        }
    }
}
