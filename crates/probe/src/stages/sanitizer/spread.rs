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

    /// For a fault in a launch of this kernel.
    pub fn report(&self, process: &Process, kernel: &str, site: Site, fault: Fault) {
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
        let own = report_one_accepted(process, site, root.map_or(fault, |it| follows(it).into()));
        let (mut roots, root) = (lock(&self.0), root.unwrap_or(own));
        if let Some(storage) = destination {
            roots.latest = Some(root);
            roots.by_storage.entry(storage).or_insert(root);
        }
    }
}
