//! Programs: where they came from, and their latest build.

use crate::host::{Build, ProgramMemory};
use crate::ids::Named;
use crate::spirv::Module;
use crate::state::kernel_facts::KernelFacts;
use crate::{FindingId, Site, lock};
use clwhy_api::{Address, Handle, args};
use clwhy_launch::il::IlProgram;
use clwhy_launch::program::NoSource;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::{Arc, Mutex};

pub struct Program {
    pub origin: ProgramOrigin,
    state: Mutex<BuildState>,
}

/// Enough of a binary to tell its format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    pub size: u64,
    pub head: Vec<u8>,
}

impl Binary {
    const HEAD: usize = 256;

    pub fn of(whole: &[u8]) -> Self {
        Self {
            size: whole.len() as u64,
            head: whole[..whole.len().min(Self::HEAD)].into(),
        }
    }

    pub fn read(host: &dyn ProgramMemory, start: Address, size: u64) -> Self {
        let head = host.bytes(start, size.min(Self::HEAD as u64));
        Self { size, head }
    }
}

#[derive(PartialEq)]
pub enum ProgramOrigin {
    Source,
    /// That of the first device.
    Binary(Binary),
    /// None if it is not SPIR-V that clwhy can read.
    Il(Option<Module>),
    BuiltIn,
    Linked,
}

/// What a program is for one device.
#[derive(Clone)]
pub struct DeviceCode {
    pub device: Handle,
    /// One for a build or a compilation; those of its inputs for a linked program.
    pub builds: Result<Vec<Arc<Build>>, NoSource>,
    pub link_options: Vec<u8>,
}

/// A build, a compilation or a link of nothing but SPIR-V.
pub struct IlBuild {
    /// Unique within the process.
    pub id: u64,
    pub program: IlProgram,
}

#[derive(Default)]
struct BuildState {
    source: Option<Arc<SourceStrings>>,
    /// With the specialization constants that have been set so far.
    module: Option<Arc<[u8]>>,
    /// Intel's runtime does not tell this of a released program.
    il: Option<Arc<IlBuild>>,
    /// Those of the latest attempt, for the first of its devices.
    builds: Vec<Arc<Build>>,
    code: Vec<DeviceCode>,
    /// What `code` was before the latest attempt.
    earlier_code: Vec<DeviceCode>,
    /// Counts it among [`SourcelessPrograms`].
    _sourceless: Option<SourcelessPrograms>,
    /// The call that last built it.
    built_at: Option<Site>,
    failure: Option<FindingId>,
    kernels: FxHashMap<String, Arc<KernelFacts>>,
    latest_kernel: Option<(Arc<str>, Site)>,
}

/// Each live program that lacks a source holds a clone.
#[derive(Clone, Default)]
pub struct SourcelessPrograms(Arc<()>);

impl SourcelessPrograms {
    pub fn exist(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// The strings of `clCreateProgramWithSource`, joined as the driver joins them.
#[derive(Default)]
pub struct SourceStrings {
    pub text: Vec<u8>,
    pub pieces: Vec<SourcePiece>,
}

impl SourceStrings {
    pub fn read(host: &dyn ProgramMemory, call: args::clCreateProgramWithSource) -> Self {
        let mut source = Self::default();
        for (index, string) in (0..).zip(host.words(call.strings, call.count.into())) {
            let length = host.element(call.lengths, index);
            let length = length.filter(|length| *length != 0 && !call.lengths.is_null());
            let start = source.text.len();
            source.text.extend(match length {
                Some(length) => host.bytes(Address(string), length),
                None => host.c_string(Address(string)),
            });
            let range = start..source.text.len();
            let end = Address(string).offset(range.len() as u64);
            let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
            let goes_on = host.is_mapped(end) && host.bytes(end, 1).iter().any(is_text);
            source.pieces.push(SourcePiece {
                range,
                measured: length.is_some(),
                goes_on,
            });
        }
        source
    }
}

pub struct SourcePiece {
    pub range: Range<usize>,
    /// Whether `lengths` said where it ends, rather than a closing zero.
    pub measured: bool,
    /// Whether more text follows it in the program's memory.
    pub goes_on: bool,
}

impl Program {
    pub fn from_source(source: SourceStrings) -> Self {
        let state = Mutex::new(BuildState {
            source: Some(Arc::new(source)),
            ..BuildState::default()
        });
        Self {
            origin: ProgramOrigin::Source,
            state,
        }
    }

    /// For one that is not made from source. A binary's may be known from an earlier build.
    pub fn with_code(
        origin: ProgramOrigin,
        code: Vec<DeviceCode>,
        all: &SourcelessPrograms,
    ) -> Self {
        let lacks_source = code.iter().any(|it| it.builds.is_err());
        let first = code.first().and_then(|it| it.builds.clone().ok());
        let state = Mutex::new(BuildState {
            builds: first.unwrap_or_default(),
            _sourceless: lacks_source.then(|| all.clone()),
            code,
            ..BuildState::default()
        });
        Self { origin, state }
    }

    /// A sub-device runs what was built for its parent.
    pub fn code_for(&self, device: Handle) -> Option<DeviceCode> {
        let all = &lock(&self.state).code;
        let own = all.iter().find(|it| it.device == device);
        own.or(all.first()).cloned()
    }

    pub fn source(&self) -> Option<Arc<SourceStrings>> {
        lock(&self.state).source.clone()
    }

    pub fn module(&self) -> Option<Arc<[u8]>> {
        lock(&self.state).module.clone()
    }

    pub fn set_module(&self, module: Vec<u8>) {
        lock(&self.state).module = Some(module.into());
    }

    pub fn il(&self) -> Option<Arc<IlBuild>> {
        lock(&self.state).il.clone()
    }

    pub fn set_il(&self, build: IlBuild) {
        lock(&self.state).il = Some(build.into());
    }

    pub fn builds(&self) -> Vec<Arc<Build>> {
        lock(&self.state).builds.clone()
    }

    /// The latest build of a program that was made from source.
    pub fn source_build(&self) -> Option<Arc<Build>> {
        let first = lock(&self.state).builds.first().cloned();
        first.filter(|_| self.origin == ProgramOrigin::Source)
    }

    pub fn built_at(&self) -> Option<Site> {
        lock(&self.state).built_at
    }

    pub fn failure(&self) -> Option<FindingId> {
        lock(&self.state).failure
    }

    /// It counts at once, since its callback may already launch a kernel.
    pub fn begin_build(&self, site: Site, builds: Vec<Arc<Build>>, code: Vec<DeviceCode>) {
        let mut state = lock(&self.state);
        state.earlier_code = state.code.clone();
        let is_replaced = |old: &DeviceCode| code.iter().any(|it| it.device == old.device);
        state.code.retain(|it| !is_replaced(it));
        state.code.extend(code);
        if !matches!(self.origin, ProgramOrigin::Binary(_)) {
            state.builds = builds;
        }
        (state.built_at, state.failure) = (Some(site), None);
        state.kernels.clear();
    }

    /// What an earlier build left may still run.
    pub fn fail(&self, finding: FindingId) {
        let mut state = lock(&self.state);
        state.failure = Some(finding);
        state.code = state.earlier_code.clone();
    }

    /// Kernels of one name share what is learnt about them: many libraries create one per launch.
    pub fn kernel_facts(
        &self,
        name: &str,
        learn: impl FnOnce() -> Option<KernelFacts>,
    ) -> Option<Arc<KernelFacts>> {
        if let Some(facts) = lock(&self.state).kernels.get(name) {
            return Some(facts.clone());
        }
        let facts = Arc::new(learn()?);
        lock(&self.state).kernels.insert(name.into(), facts.clone());
        Some(facts)
    }

    pub fn note_kernel(&self, name: Arc<str>, born: Site) {
        lock(&self.state).latest_kernel = Some((name, born));
    }

    pub fn latest_kernel(&self) -> Option<Named> {
        let (name, born) = lock(&self.state).latest_kernel.clone()?;
        Some(Named {
            what: format!("kernel `{name}`"),
            born,
            size: None,
        })
    }

    /// A released program is remembered for a while, but its source can be large.
    pub(super) fn forget_text(&self) {
        *lock(&self.state) = BuildState::default();
    }
}
