//! What all kernels of one name in one program have in common.

use super::holdings::Account;
use crate::ArgumentUse;
use crate::argument::Argument;
use crate::host::{Build, Sources};
use clwhy_api::constants::{CL_MEM_OBJECT_BUFFER, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::signature::Signature;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

const VETTED_LAUNCHES: usize = 32;

pub struct KernelFacts {
    pub name: Arc<str>,
    /// The program owns these, so that they go when it does.
    pub builds: Vec<Weak<Build>>,
    pub build_ids: Vec<u64>,
    /// A hash of its name and its builds.
    pub identity: u64,
    pub from_driver: OnceLock<Option<Signature>>,
    pub from_source: OnceLock<Option<Signature>>,
    /// How often its launches have had a check of unwritten memory deferred.
    pub deferred_inputs: std::sync::atomic::AtomicU32,
    /// Learnt at its first launch.
    pub groups: OnceLock<GroupDemands>,
    pub memory: MemoryFacts,
    /// For each argument, the last two shapes that were found to be in order.
    vetted: Box<[[AtomicU64; 2]]>,
    /// The same of its launches, each in the place that its hash picks.
    vetted_launches: [AtomicU64; VETTED_LAUNCHES],
}

/// What a kernel asks of its work-groups, on any device.
pub struct GroupDemands {
    /// Its `reqd_work_group_size`: zeros or empty if it has none.
    pub size: Vec<u64>,
    /// Whether its build options show that the groups must all have one size.
    pub uniform: bool,
}

/// All about an argument that a check depends on, in one word: the same shape needs no new check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape(u64);

impl Shape {
    pub const ZERO_WORD: Self = Self(1);
    pub const SVM: Self = Self(2);
    pub const SAMPLER: Self = Self(8);
    pub const QUEUE: Self = Self(9);

    /// A NULL `arg_value`, where the size only matters if it is 0 or that of a handle.
    #[inline]
    pub fn null(size: u64) -> Self {
        Self(if size == 0 || size == 8 {
            3 | size << 8
        } else {
            4
        })
    }

    #[inline]
    pub fn bytes(size: u64) -> Self {
        Self(5 | size << 8)
    }

    #[inline]
    pub fn memory(mem_type: u32, flags: u64) -> Self {
        let access = flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
        Self(match mem_type {
            CL_MEM_OBJECT_BUFFER => 6,
            _ => 7 | access << 8 | u64::from(mem_type) << 16,
        })
    }
}

impl KernelFacts {
    pub fn new(name: &str, argument_count: u32, builds: &[Arc<Build>]) -> Self {
        let build_ids: Vec<_> = builds.iter().map(|build| build.id).collect();
        Self {
            name: name.into(),
            identity: FxBuildHasher.hash_one((name, &build_ids)),
            build_ids,
            builds: builds.iter().map(Arc::downgrade).collect(),
            from_driver: OnceLock::new(),
            from_source: OnceLock::new(),
            deferred_inputs: Default::default(),
            groups: OnceLock::new(),
            vetted_launches: Default::default(),
            memory: Default::default(),
            vetted: (0..argument_count).map(|_| Default::default()).collect(),
        }
    }

    pub fn live_builds(&self) -> impl Iterator<Item = Arc<Build>> {
        self.builds.iter().filter_map(Weak::upgrade)
    }

    /// What the source says, which is true where PoCL's private size is not. It may wait for clang.
    pub(crate) fn footprint(&self, host: &dyn Sources) -> Result<Footprint, Unread> {
        let mut unread = Unread::NoSource;
        for build in self.live_builds() {
            let all = build.footprints(host);
            match all.map(|all| all.iter().find(|it| it.kernel == *self.name)) {
                Ok(Some(footprint)) => return Ok(footprint.clone()),
                Ok(None) => unread = Unread::Unreadable,
                Err(reason) => unread = reason,
            }
        }
        Err(unread)
    }

    /// An argument, for its use to be looked up in the source.
    pub fn use_of(&self, index: u32) -> ArgumentUse {
        let described = self.from_driver.get().and_then(Option::as_ref);
        ArgumentUse {
            builds: self.build_ids.clone(),
            launch: None,
            argument: Argument::of(&self.name, index, described),
            usage: None,
        }
    }

    pub fn argument_count(&self) -> u32 {
        self.vetted.len() as u32
    }

    #[inline]
    pub fn is_vetted(&self, index: u32, shape: Shape) -> bool {
        let shapes = self.vetted.get(index as usize);
        shapes.is_some_and(|[a, b]| a.load(Relaxed) == shape.0 || b.load(Relaxed) == shape.0)
    }

    #[inline]
    pub fn is_vetted_launch(&self, shape: u64) -> bool {
        self.vetted_launches[shape as usize % VETTED_LAUNCHES].load(Relaxed) == shape
    }

    pub fn vet_launch(&self, shape: u64) {
        self.vetted_launches[shape as usize % VETTED_LAUNCHES].store(shape, Relaxed);
    }

    pub fn vet(&self, index: u32, shape: Shape) {
        if let Some([latest, earlier]) = self.vetted.get(index as usize)
            && !self.is_vetted(index, shape)
        {
            earlier.store(latest.swap(shape.0, Relaxed), Relaxed);
        }
    }
}

/// What launches of a kernel remember.
#[derive(Default)]
pub struct MemoryFacts {
    pub own_local: OnceLock<u64>,
    pub private: OnceLock<u64>,
    /// Whether the source can have a `constant` parameter at all.
    pub may_take_constant: OnceLock<bool>,
    pub constant_parameters: OnceLock<Vec<Argument>>,
    /// A bit for each device that has accepted a launch.
    accepted_on: AtomicU64,
}

impl MemoryFacts {
    /// True once for each device.
    pub fn is_first_launch_on(&self, account: &Account) -> bool {
        let (devices, bit) = (&self.accepted_on, account.bit());
        devices.load(Relaxed) & bit == 0 && devices.fetch_or(bit, Relaxed) & bit == 0
    }
}
