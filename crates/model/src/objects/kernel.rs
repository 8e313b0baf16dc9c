//! Kernels and their arguments.

use super::{Build, Detail};
use crate::FindingId;
use clwhy_api::constants::{CL_MEM_OBJECT_BUFFER, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
use clwhy_api::{Address, Handle};
use clwhy_launch::signature::Signature;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

pub struct Kernel {
    pub facts: Arc<KernelFacts>,
    /// The thread that made it or changed it last, or 0.
    pub thread: AtomicU32,
    pub claims: crate::check::Claims,
    slots: Box<[Slot]>,
    /// Its `CL_KERNEL_EXEC_INFO_SVM_PTRS`.
    pub listed_svm: std::sync::Mutex<Vec<Address>>,
}

/// What all kernels of one name in one program have in common.
pub struct KernelFacts {
    pub name: Arc<str>,
    /// The program owns these, so that they go when it does.
    pub builds: Vec<Weak<Build>>,
    pub build_ids: Vec<u64>,
    /// A hash of its name and its builds.
    pub identity: u64,
    pub from_driver: OnceLock<Option<Signature>>,
    pub from_source: OnceLock<Option<Signature>>,
    /// How often its launches were suspected of reading unwritten memory.
    pub questions: std::sync::atomic::AtomicU32,
    /// Learnt at its first launch.
    pub groups: OnceLock<GroupDemands>,
    pub memory: crate::kernel_memory::launch::Learnt,
    /// For each argument, the last two shapes that were found to be in order.
    vetted: Box<[[AtomicU64; 2]]>,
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

    /// Only the objects that a kernel can take have a shape.
    #[inline]
    pub fn object(detail: &Detail) -> Option<Self> {
        Some(Self(match detail {
            Detail::Memory(memory) => match memory.mem_type() {
                CL_MEM_OBJECT_BUFFER => 6,
                mem_type => {
                    let access = memory.flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
                    7 | access << 8 | u64::from(mem_type) << 16
                }
            },
            Detail::Sampler => 8,
            Detail::Queue(_) => 9,
            _ => return None,
        }))
    }
}

/// What an argument was last set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Unset,
    /// The driver refused the last attempt, so it may or may not have a value.
    Refused(FindingId),
    Value,
    /// A value of 4 or 8 bytes that is no handle.
    Bits(u64),
    Svm(Address),
    /// No value but a size, as for local memory.
    Null {
        size: u64,
    },
    Object {
        handle: Handle,
        serial: u64,
    },
}

/// A [`Setting`] in two plain words. OpenCL lets only one thread at a time set a kernel's arguments.
/// It fills a cache line, so that threads with a kernel each do not contend for one.
#[derive(Default)]
#[repr(align(64))]
struct Slot([AtomicU64; 2]);

impl Slot {
    #[inline]
    fn store(&self, setting: Setting) {
        let (tag, payload) = match setting {
            Setting::Unset => (0, 0),
            Setting::Refused(finding) => (1, finding.0),
            Setting::Value => (2, 0),
            Setting::Null { size } => (3, size),
            Setting::Object { handle, serial } => (6 + serial, handle.0),
            Setting::Bits(bits) => (5, bits),
            Setting::Svm(pointer) => (4, pointer.0),
        };
        self.0[0].store(tag, Relaxed);
        self.0[1].store(payload, Relaxed);
    }

    fn load(&self) -> Setting {
        let payload = self.0[1].load(Relaxed);
        match self.0[0].load(Relaxed) {
            0 => Setting::Unset,
            1 => Setting::Refused(FindingId(payload)),
            2 => Setting::Value,
            3 => Setting::Null { size: payload },
            4 => Setting::Svm(Address(payload)),
            5 => Setting::Bits(payload),
            tag => Setting::Object {
                handle: Handle(payload),
                serial: tag - 6,
            },
        }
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
            questions: Default::default(),
            groups: OnceLock::new(),
            memory: Default::default(),
            vetted: (0..argument_count).map(|_| Default::default()).collect(),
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

    pub fn vet(&self, index: u32, shape: Shape) {
        if let Some([latest, earlier]) = self.vetted.get(index as usize)
            && !self.is_vetted(index, shape)
        {
            earlier.store(latest.swap(shape.0, Relaxed), Relaxed);
        }
    }
}

impl Kernel {
    pub fn new(facts: Arc<KernelFacts>) -> Self {
        let slots = facts.vetted.iter().map(|_| Slot::default()).collect();
        Self {
            listed_svm: Default::default(),
            facts,
            thread: AtomicU32::new(0),
            claims: Default::default(),
            slots,
        }
    }

    /// A kernel with the same arguments, as `clCloneKernel` makes.
    pub fn duplicate(&self) -> Self {
        let copy = Self::new(self.facts.clone());
        let listed = crate::lock(&self.listed_svm).clone();
        *crate::lock(&copy.listed_svm) = listed;
        self.settings()
            .for_each(|(index, setting)| copy.set(index, setting));
        copy
    }

    #[inline]
    pub fn set(&self, index: u32, setting: Setting) {
        if let Some(slot) = self.slots.get(index as usize) {
            slot.store(setting);
            self.claims.note_set(index);
        }
    }

    pub fn settings(&self) -> impl Iterator<Item = (u32, Setting)> {
        (0..).zip(self.slots.iter().map(Slot::load))
    }
}
