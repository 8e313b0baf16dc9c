use crate::host::{LIMITS, Queryable, RehearsedDevice};
use crate::rules::prelude::*;
use clwhy_api::Version;
use clwhy_api::queries::*;

page! {
    /// The real device cannot stand in for the one of `--as-device` or `--memory-limit` in every way.
    ///
    /// Where its own limit is the tighter, the program is told that one, and the real driver may refuse
    /// what the rehearsed device would take. The same goes for a version or a feature that only the
    /// rehearsed device has.
    "partial-rehearsal", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PartialRehearsal {
    device: String,
    limits: Vec<TighterLimit>,
    /// The real device's, and the rehearsed one's higher version.
    versions: Option<(Version, Version)>,
    /// Those that only the rehearsed device has.
    extensions: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct TighterLimit {
    query: u32,
    here: Vec<u64>,
    there: Vec<u64>,
}

/// What kernels most often rely on without asking.
const COMMON_EXTENSIONS: [&str; 5] = [
    "cl_khr_fp64",
    "cl_khr_fp16",
    "cl_khr_int64_base_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_subgroups",
];

/// `real` gives the driver's own answers.
pub fn check(real: Queryable, rehearsed: &RehearsedDevice) -> Result<(), PartialRehearsal> {
    let lower = |query| {
        let ceiling = rehearsed.ceiling(query).unwrap_or(u64::MAX);
        let there = rehearsed.numbers(query)?.iter();
        let there = Vec::from_iter(there.map(|it| ceiling.min(*it)));
        let here = match query {
            CL_DEVICE_MAX_WORK_ITEM_SIZES => real.words(query),
            _ => vec![real.number(query)?],
        };
        let is_lower = here.iter().zip(&there).any(|(here, there)| here < there);
        is_lower.then_some(TighterLimit { query, here, there })
    };
    let alignment = || {
        let query = CL_DEVICE_MEM_BASE_ADDR_ALIGN;
        let (here, there) = (real.number(query)?, rehearsed.number(query)?);
        (here > there).then(|| TighterLimit {
            query,
            here: vec![here],
            there: vec![there],
        })
    };
    let versions = || {
        let here = Version::parse(&real.text(CL_DEVICE_VERSION)?)?;
        let there = Version::parse(rehearsed.text(CL_DEVICE_VERSION)?)?;
        (here < there).then_some((here, there))
    };
    let offered = real.text(CL_DEVICE_EXTENSIONS).unwrap_or_default();
    let has = |list: &str, name| list.split_whitespace().any(|it| it == name);
    let only_there = |name: &&'static str| {
        let there = rehearsed.text(CL_DEVICE_EXTENSIONS);
        !has(&offered, *name) && there.is_some_and(|list| has(list, *name))
    };
    let limits = Vec::from_iter(LIMITS.into_iter().filter_map(lower).chain(alignment()));
    let extensions = COMMON_EXTENSIONS.into_iter().filter(only_there);
    let (versions, extensions) = (versions(), Vec::from_iter(extensions.map(Into::into)));
    let is_whole = limits.is_empty() && versions.is_none() && extensions.is_empty();
    let device = real.text(CL_DEVICE_NAME).filter(|_| !is_whole);
    fault_if_some(device, |device| PartialRehearsal {
        device,
        limits,
        versions,
        extensions,
    })
}

impl Rule for PartialRehearsal {
    const CLASS: FaultClass = FaultClass::Harmless;

    fn describe(&self) -> Diagnosis {
        let limit = |it: &TighterLimit| {
            let name = query_name(it.query, "a limit");
            format!("{name} {} (not {})", shape(&it.here), shape(&it.there))
        };
        let version = |(here, there): (Version, Version)| format!("OpenCL {there} (it has {here})");
        let features = self.versions.map(version).into_iter();
        let features = features.chain(self.extensions.clone()).collect();
        let (device, limits) = (&self.device, self.limits.iter().map(limit).collect());
        let note = |start: &str, items: Vec<String>| {
            (!items.is_empty()).then(|| format!("{start}: {}", items.join(", ")))
        };
        let message = format!("\"{device}\" cannot stand in for the rehearsed device in every way");
        Diagnosis::new(message)
            .cause(Cause::Environment)
            .notes(note(
                "it lacks what that one has, so the program is not offered it",
                features,
            ))
            .notes(note("it keeps its own tighter limits", limits))
    }

    fn key(&self) -> u64 {
        key_of(&self.device)
    }
}
