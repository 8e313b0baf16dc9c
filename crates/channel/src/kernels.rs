//! What the probe and the clwhy process say to each other about checks inside kernels.

use clwhy_launch::instrumented::Checks;
use clwhy_launch::instrumented::{RewriteRequest, WhyUnchecked};
use clwhy_launch::program::{Digest, Recipe, StandaloneSource, Translation};
use clwhy_model::Site;
use clwhy_model::rules::kernels::unchecked_kernel::{Mishap, UncheckedKernel};
use clwhy_sys::circumstances::Circumstances;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelChecks {
    pub checks: Checks,
    pub watch: Option<Watch>,
    pub build_time_limit: Duration,
}

/// The work-item that is to leave a trail.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    /// Its global id, in as many dimensions as the user has given.
    pub item: Vec<u64>,
    pub launches: RangeInclusive<u64>,
}

/// Which launches are checked, captured, compared or watched.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LaunchChoice {
    /// Whether the clwhy process must be asked which kernels.
    pub chooses_kernels: bool,
    /// How many of each kernel's have come before this run, as in a replay.
    pub earlier: u64,
    /// Those of each kernel, counted from 1. None for all.
    pub launches: Option<RangeInclusive<u64>>,
}

/// Each needs the front end, and has a reply.
#[derive(Debug, Serialize, Deserialize)]
pub enum KernelMessage {
    /// The reply is [`crate::Reply::Rewritten`].
    Rewrite(RewriteRequest),
    /// Whether the files that these include have long been as they are, and so are likely to stay
    /// so. The reply is [`crate::Reply::Settled`].
    AreSettled(Vec<Translation>),
    /// The same reply, however lately the files have changed.
    DigestIncludes(Translation),
    /// The program has fetched a binary. The reply is [`crate::Reply::Remembered`].
    Remember(Digest, Recipe),
    /// The program loads a binary. The reply is [`crate::Reply::Recipe`].
    Recall {
        binary: Digest,
        /// Whether a source that includes files is worth a run of clang, to see if they have changed.
        with_includes: bool,
    },
}

/// Each is about one instrumented kernel.
#[derive(Debug, Serialize, Deserialize)]
pub enum InstrumentedMessage {
    /// Whether the kernel of this name is to be checked. The reply is [`crate::Reply::Allowed`].
    IsChosen(String),
    /// Whether an instrumented kernel may be built. The reply is [`crate::Reply::Allowed`].
    MayBuild(Candidate, Option<Box<TestBuild>>),
    /// The instrumented kernel of this number has failed so, and the process goes on.
    Failed(u16, Mishap),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidate {
    /// Stands for it in this process.
    pub number: u16,
    /// The same in any run for the same kernel, checks, device and driver.
    pub key: u64,
    pub kernel: String,
    /// Of the launch that needs it.
    pub site: Site,
}

/// A build to try first in a process that may be ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct TestBuild {
    pub source: StandaloneSource,
    pub kernel: String,
    pub device: String,
    pub circumstances: Circumstances,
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
    /// Its instrumented kernel has been launched.
    Begun,
    /// So many launches had run only its instrumented kernel, whose results have now differed from
    /// its own.
    Doubtful(u64),
    Checked {
        accesses: u32,
        gaps: Vec<(WhyUnchecked, u32)>,
        /// A buffer's races go unseen, for want of room for its shadow.
        is_too_large: bool,
        /// A pointer argument leads to memory whose bounds are not known.
        has_unknown_memory: bool,
    },
    Unchecked(UncheckedKernel),
}

/// The part of the shared memory that counts launches.
#[repr(C)]
pub struct LaunchCounts {
    begun: AtomicU64,
    checked: AtomicU64,
    unchecked: AtomicU64,
    cancelled: AtomicU64,
}

impl LaunchCounts {
    /// An instrumented kernel has been launched.
    pub fn note_begun(&self) {
        self.begun.fetch_add(1, Relaxed);
    }

    /// An instrumented kernel's report has been read.
    pub fn note_checked(&self) {
        self.checked.fetch_add(1, Relaxed);
    }

    /// An instrumented kernel could not follow its launch to the end.
    pub fn note_given_up(&self) {
        self.begun.fetch_sub(1, Relaxed);
        self.note_unchecked();
    }

    pub fn note_unchecked(&self) {
        self.unchecked.fetch_add(1, Relaxed);
    }

    /// So many launches of instrumented kernels have failed, or are left behind a user event.
    pub fn note_cancelled(&self, launches: u64) {
        self.cancelled.fetch_add(launches, Relaxed);
    }

    /// Those that may have run, and whose report never came.
    pub fn lost(&self) -> u64 {
        self.read()[2].saturating_sub(self.cancelled.load(Relaxed))
    }

    /// Those that were checked, those without an instrumented kernel, and those whose report never
    /// came.
    pub fn read(&self) -> [u64; 3] {
        let [begun, checked, unchecked] =
            [&self.begun, &self.checked, &self.unchecked].map(|it| it.load(Relaxed));
        [checked, unchecked, begun.saturating_sub(checked)]
    }
}
