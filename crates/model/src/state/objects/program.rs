//! Programs: where they came from, and their latest build.

use crate::host::{Build, ProgramMemory};
use crate::ids::Named;
use crate::spirv::Module;
use crate::state::kernel_facts::KernelFacts;
use crate::{FindingId, Site, lock};
use clwhy_api::{Address, args};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::{Arc, Mutex};

pub struct Program {
    pub origin: ProgramOrigin,
    state: Mutex<State>,
}

/// Enough of a binary to tell its format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    pub size: u64,
    pub head: Vec<u8>,
}

impl Binary {
    pub fn read(host: &dyn ProgramMemory, start: Address, size: u64) -> Self {
        const HEAD: u64 = 256;
        let head = host.bytes(start, size.min(HEAD));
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

#[derive(Default)]
struct State {
    source: Option<Arc<SourceStrings>>,
    /// One for a build or a compilation; those of its inputs for a linked program.
    builds: Vec<Arc<Build>>,
    /// The call that last built it.
    built_at: Option<Site>,
    failure: Option<FindingId>,
    kernels: FxHashMap<String, Arc<KernelFacts>>,
    latest_kernel: Option<(Arc<str>, Site)>,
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
            let length = host
                .element(call.lengths, index)
                .filter(|_| !call.lengths.is_null());
            let length = length.filter(|length| *length != 0);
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
    pub fn new(origin: ProgramOrigin, source: Option<SourceStrings>) -> Self {
        let state = Mutex::new(State {
            source: source.map(Arc::new),
            ..State::default()
        });
        Self { origin, state }
    }

    /// For a binary whose source is known from an earlier build.
    pub fn built_from(self, build: Option<Arc<Build>>) -> Self {
        lock(&self.state).builds.extend(build);
        self
    }

    pub fn source(&self) -> Option<Arc<SourceStrings>> {
        lock(&self.state).source.clone()
    }

    pub fn builds(&self) -> Vec<Arc<Build>> {
        lock(&self.state).builds.clone()
    }

    pub fn built_at(&self) -> Option<Site> {
        lock(&self.state).built_at
    }

    pub fn failure(&self) -> Option<FindingId> {
        lock(&self.state).failure
    }

    pub fn begin_build(&self, site: Site, builds: Vec<Arc<Build>>) {
        let mut state = lock(&self.state);
        *state = State {
            source: state.source.take(),
            builds: match self.origin {
                ProgramOrigin::Binary(_) => std::mem::take(&mut state.builds),
                _ => builds,
            },
            built_at: Some(site),
            latest_kernel: state.latest_kernel.take(),
            ..State::default()
        };
    }

    pub fn fail(&self, finding: FindingId) {
        lock(&self.state).failure = Some(finding);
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
        *lock(&self.state) = State::default();
    }
}
