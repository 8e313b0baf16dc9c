use crate::rules::prelude::*;
use clwhy_api::{Query, Version};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

page! {
    /// The real device cannot stand in for the one of `--as-device` or `--memory-limit` in every way.
    ///
    /// Where its own limit is the tighter, the program is told that one, and the real driver may refuse
    /// what the rehearsed device would take. Its version, extensions and compiler are always its own.
    "partial-rehearsal", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PartialRehearsal {
    pub device: String,
    pub limits: Vec<TighterLimit>,
    /// The real device's, and the rehearsed one's lower version.
    pub versions: Option<(Version, Version)>,
    /// Those that only the real device has.
    pub extensions: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TighterLimit {
    pub query: u32,
    pub here: Vec<u64>,
    pub there: Vec<u64>,
}

impl Rule for PartialRehearsal {
    fn describe(&self) -> Diagnosis {
        let limits = self.limits.iter().map(|it| {
            let name = Query::find(it.query).map_or("a limit", |query| query.name);
            format!(
                "{name} stays at its own {}, not {}",
                shape(&it.here),
                shape(&it.there)
            )
        });
        let version =
            (self.versions.iter()).map(|(here, there)| format!("OpenCL {here} (that has {there})"));
        let features: Vec<_> = version.chain(self.extensions.iter().cloned()).collect();
        let features = (!features.is_empty()).then(|| {
            format!(
                "it still offers what the rehearsed device lacks: {}",
                list(features, "and")
            )
        });
        Diagnosis::new(format!(
            "\"{}\" cannot stand in for the rehearsed device in every way",
            self.device
        ))
        .cause(Cause::Environment)
        .notes(features.into_iter().chain(limits))
    }

    fn stance(&self) -> Stance {
        Stance::Harmless
    }

    fn key(&self) -> u64 {
        FxBuildHasher.hash_one(&self.device)
    }
}
