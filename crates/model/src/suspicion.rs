//! Faults that only a kernel's source can confirm.
//!
//! A launch does not show what its kernel reads or writes. A rule that needs to know puts an
//! [`ArgumentUse`] in its fault for each argument in question, lists them in `Rule::uses`, and is
//! raised with [`Check::suspect`]. The clwhy process fills in what the source shows, and then
//! `Rule::verdict` makes it a finding, a note or nothing.

use crate::argument::Argument;
use crate::objects::{Kernel, KernelFacts, Setting};
use crate::{Check, Fault, FindingId, Site, lock};
use clwhy_api::{Address, Call};
use clwhy_launch::signature::Signature;
use clwhy_launch::usage::{Launch, Passed, Usage};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, Hash};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An argument of a kernel, and what the kernel does with it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentUse {
    /// One of these defines the kernel.
    pub builds: Vec<u64>,
    /// With it, the source is also read for what this launch surely does.
    pub launch: Option<Launch>,
    /// Has its parameter's name and type once it is settled, if they can be known.
    pub(crate) argument: Argument,
    /// None if the source cannot tell: it is missing, clang is, or the pointer escapes.
    pub(crate) usage: Option<Usage>,
}

impl ArgumentUse {
    pub(crate) fn new(kernel: &KernelFacts, index: u32) -> Self {
        let described = kernel.from_driver.get().and_then(Option::as_ref);
        Self {
            builds: kernel.build_ids.clone(),
            launch: None,
            argument: Argument::of(&kernel.name, index, described),
            usage: None,
        }
    }

    /// Has the source read for what the launch in progress surely does.
    pub(crate) fn in_launch(self, check: &Check, kernel: &Kernel) -> Self {
        Self {
            launch: launch(check, kernel),
            ..self
        }
    }

    pub fn kernel(&self) -> &str {
        &self.argument.kernel
    }

    pub fn index(&self) -> u32 {
        self.argument.index
    }

    pub fn learn(&mut self, signature: &Signature, usage: Option<Usage>) {
        if self.argument.parameter.is_none() {
            self.argument = Argument::of(self.kernel(), self.index(), Some(signature));
        }
        self.usage = usage;
    }

    /// Whether the kernel has code that reads it. None if that cannot be told.
    pub fn reads(&self) -> Option<bool> {
        Some(self.usage.as_ref()?.reads.is_some())
    }

    /// Whether the kernel has code that writes it. None if that cannot be told.
    pub fn writes(&self) -> Option<bool> {
        Some(self.usage.as_ref()?.writes.is_some())
    }
}

/// The numbers of the launch in progress.
pub(crate) fn launch(check: &Check, kernel: &Kernel) -> Option<Launch> {
    let passed = kernel.settings().map(|(_, setting)| match setting {
        Setting::Bits(bits) => Passed::Bits(bits),
        Setting::Null { .. } => Passed::Nothing,
        Setting::Svm(Address::NULL) => Passed::Bits(0),
        Setting::Object { .. } | Setting::Svm(_) => Passed::Memory,
        _ => Passed::Unknown,
    });
    let task = Launch {
        dimensions: 1,
        offset: [0; 3],
        global: [1; 3],
        local: None,
        arguments: passed.collect(),
    };
    let Call::clEnqueueNDRangeKernel(call) = check.call() else {
        return Some(task);
    };
    let sizes = |array: Address, unused| {
        let mut sizes = [unused; 3];
        for axis in 0..call.work_dim {
            *sizes.get_mut(axis as usize)? = check
                .host
                .element(array, axis.into())
                .filter(|_| !array.is_null())?;
        }
        Some(sizes)
    };
    Some(Launch {
        dimensions: call.work_dim,
        offset: sizes(call.global_work_offset, 0).unwrap_or_default(),
        global: sizes(call.global_work_size, 1)?,
        local: sizes(call.local_work_size, 1),
        ..task
    })
}

const RECENT: usize = 1024;
/// A program that builds kernels without end must not grow this without end.
const MOST_REMEMBERED: usize = 1 << 16;
const ID_MASK: u64 = 0xFFFF;

/// The suspicions that have been sent, by their hash.
pub(crate) struct Suspicions {
    /// Read without a lock: the hash's upper bits, and the finding's id in the rest.
    recent: Box<[AtomicU64]>,
    all: Mutex<FxHashMap<u64, u64>>,
}

impl Default for Suspicions {
    fn default() -> Self {
        Self {
            recent: (0..RECENT).map(|_| AtomicU64::new(0)).collect(),
            all: Mutex::default(),
        }
    }
}

impl Suspicions {
    fn slot(&self, hash: u64) -> &AtomicU64 {
        &self.recent[hash as usize % RECENT]
    }

    #[inline]
    fn find(&self, hash: u64) -> Option<FindingId> {
        let mut entry = self.slot(hash).load(Relaxed);
        if (entry ^ hash) & !ID_MASK != 0 {
            entry = *lock(&self.all).get(&hash)?;
            self.slot(hash).store(entry, Relaxed);
        }
        Some(FindingId(entry & ID_MASK))
    }

    fn add(&self, hash: u64, finding: FindingId) {
        let entry = hash & !ID_MASK | finding.0.min(ID_MASK);
        self.slot(hash).store(entry, Relaxed);
        let mut all = lock(&self.all);
        if all.len() >= MOST_REMEMBERED {
            all.clear();
        }
        all.insert(hash, entry);
    }
}

impl Check<'_> {
    /// Hands a fault of this accepted call over to be settled, once for each site and `key`.
    /// A repeat is only counted: it takes no lock, and allocates and sends nothing.
    ///
    /// `key` must tell apart all that could be settled differently: the rule, and for each use
    /// `KernelFacts::identity` and the argument's index.
    #[inline]
    pub(crate) fn suspect<F: Into<Fault>>(&self, key: impl Hash, fault: impl FnOnce() -> F) {
        self.suspect_at((self.site(), key), || (self.full_site(), fault().into()));
    }

    /// Whether [`Self::suspect_at`] would only count this key.
    pub(crate) fn has_suspected(&self, key: impl Hash) -> bool {
        self.model
            .suspicions
            .find(FxBuildHasher.hash_one(key))
            .is_some()
    }

    /// Like [`Self::suspect`], where the call to change is another. Only `key` tells repeats.
    #[inline]
    pub(crate) fn suspect_at(
        &self,
        key: impl Hash,
        fault: impl FnOnce() -> (Site, Fault),
    ) -> FindingId {
        let hash = FxBuildHasher.hash_one(key);
        if let Some(finding) = self.model.suspicions.find(hash) {
            self.host.recount(finding);
            return finding;
        }
        let (site, fault) = fault();
        let finding = self.host.suspect(site, fault);
        self.model.suspicions.add(hash, finding);
        finding
    }
}
