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
        let limit = |it: &TighterLimit| {
            let name = Query::find(it.query).map_or("a limit", |query| query.name);
            format!("{name} {} (not {})", shape(&it.here), shape(&it.there))
        };
        let version = |(here, there): (Version, Version)| format!("OpenCL {here} (not {there})");
        let features = self
            .versions
            .map(version)
            .into_iter()
            .chain(self.extensions.iter().cloned());
        let note = |start: &str, items: Vec<String>| {
            (!items.is_empty()).then(|| format!("{start}: {}", items.join(", ")))
        };
        Diagnosis::new(format!(
            "\"{}\" cannot stand in for the rehearsed device in every way",
            self.device
        ))
        .cause(Cause::Environment)
        .notes(note(
            "it still offers what that one lacks",
            features.collect(),
        ))
        .notes(note(
            "it keeps its own tighter limits",
            self.limits.iter().map(limit).collect(),
        ))
    }

    fn class(&self) -> FaultClass {
        FaultClass::Harmless
    }

    fn key(&self) -> u64 {
        FxBuildHasher.hash_one(&self.device)
    }
}
