//! What the probe and the clwhy process say to each other about checks inside kernels.

use clwhy_api::signature::Translation;
use clwhy_api::twin::{Gap, Request};
use clwhy_model::rules::kernels::unchecked_kernel::UncheckedKernel;
use serde::{Deserialize, Serialize};
use std::hash::Hasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelChecks {
    pub deep: bool,
}

/// Each needs the front end, and has a reply.
#[derive(Debug, Serialize, Deserialize)]
pub enum KernelMessage {
    /// The reply is [`crate::Reply::Rewritten`].
    Rewrite(Request),
    /// The program has fetched a binary. The reply is [`crate::Reply::Remembered`].
    Remember(Digest, Recipe),
    /// The program loads a binary. The reply is [`crate::Reply::Recipe`].
    Recall(Digest),
}

/// All that a program was built from.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Recipe {
    /// One for a program that was built or compiled, and those of its inputs for a linked one.
    pub units: Vec<Translation>,
    pub link_options: Vec<u8>,
}

impl Recipe {
    pub fn may_read_files(&self) -> bool {
        self.units.iter().any(Translation::may_read_files)
    }
}

/// Stands for a binary, in this release and in later ones.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Digest {
    pub hash: u64,
    pub size: u64,
}

impl Digest {
    /// NVIDIA's binaries are text, which programs save with or without its closing zero.
    pub fn of(binary: &[u8]) -> Self {
        let binary = &binary[..binary
            .iter()
            .rposition(|it| *it != 0)
            .map_or(0, |it| it + 1)];
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(binary);
        Self {
            hash: hasher.finish(),
            size: binary.len() as u64,
        }
    }
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Launched {
    /// Tells apart kernels of one name. It is 0 where the source is not known.
    pub program: u64,
    pub kernel: String,
    pub reach: Reach,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub enum Reach {
    Checked {
        accesses: u32,
        gaps: Vec<(Gap, u32)>,
        /// A buffer's races go unseen, for want of room for its shadow.
        is_too_large: bool,
        /// A pointer argument leads to memory whose bounds are not known.
        has_unknown_memory: bool,
    },
    Unchecked(UncheckedKernel),
}

/// The part of the board that counts launches.
#[repr(C)]
pub struct LaunchCounts {
    begun: AtomicU64,
    checked: AtomicU64,
    unchecked: AtomicU64,
    /// The twins that the driver is building just now.
    building: AtomicU64,
}

impl LaunchCounts {
    /// Leaves word of the build, in case the driver's compiler crashes in it.
    pub fn while_building<R>(&self, build: impl FnOnce() -> R) -> R {
        self.building.fetch_add(1, Relaxed);
        let built = build();
        self.building.fetch_sub(1, Relaxed);
        built
    }

    pub fn is_building(&self) -> bool {
        self.building.load(Relaxed) > 0
    }

    /// A twin has been launched.
    pub fn note_begun(&self) {
        self.begun.fetch_add(1, Relaxed);
    }

    /// A twin's report has been read.
    pub fn note_checked(&self) {
        self.checked.fetch_add(1, Relaxed);
    }

    pub fn note_unchecked(&self) {
        self.unchecked.fetch_add(1, Relaxed);
    }

    /// Those that were checked, those without a twin, and those whose report never came.
    pub fn read(&self) -> [u64; 3] {
        let [begun, checked, unchecked] =
            [&self.begun, &self.checked, &self.unchecked].map(|it| it.load(Relaxed));
        [checked, unchecked, begun.saturating_sub(checked)]
    }
}
