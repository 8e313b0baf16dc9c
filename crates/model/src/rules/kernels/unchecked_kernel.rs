use crate::rules::prelude::*;
use clwhy_api::Status;
use clwhy_launch::program::NoSource;
use rustc_hash::FxBuildHasher;
use std::fmt::{self, Display};
use std::hash::BuildHasher;

page! {
    /// A kernel ran as it is, without the checks that `--check-kernels` asks for.
    ///
    /// clwhy needs the kernel's source, and a `clang` that reads it. Without them only the guard bytes
    /// around its buffers are checked. The summary lists each such kernel, and this note has the launch.
    /// It is a warning where the instrumented kernel has crashed, hung or taken too long to build. For the
    /// other reasons the run gets one `incomplete-check` warning.
    "unchecked-kernel", [], ["clEnqueueNDRangeKernel", "clEnqueueTask", "clCommandNDRangeKernelKHR"],
}

const LONGEST_COMPLAINT: usize = 300;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct UncheckedKernel {
    pub kernel: String,
    pub reason: Reason,
    /// How many of its buffers have guard bytes.
    pub guarded: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reason {
    NoSource(NoSource),
    NoClang,
    NoAnswer,

    /// With the front end's complaint.
    Rejected(String),
    /// With the complaint of the driver's compiler about the instrumented kernel.
    Unbuilt(String),
    /// The instrumented program has no such kernel.
    Missing,
    /// The driver has refused the instrumented kernel's arguments or launch.
    Refused(Status),
    GroupSize {
        group: u64,
        limit: u64,
    },
    LocalMemory {
        needed: u64,
        limit: u64,
    },
    NoMemory,
    FaultyLaunch,
    CommandBuffer,
    /// It writes memory that cannot be copied.
    NoCopy,
    /// It has effects that copies of its arguments do not hold.
    Uncontained,
    Mishap(Mishap),
    /// In an earlier run.
    EarlierMishap(Mishap),
    NotChosen,
    /// The kernel is chosen, but not this launch.
    OtherLaunch,
}

impl From<NoSource> for Reason {
    fn from(why: NoSource) -> Self {
        match why {
            NoSource::NoClang => Self::NoClang,
            _ => Self::NoSource(why),
        }
    }
}

/// How an instrumented kernel has gone wrong. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mishap {
    SlowBuild(u64),
    CrashedInBuild,
    Hung(u64),
    Crashed,
    /// The device reported an error.
    Failed,
}

impl Display for Mishap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::SlowBuild(seconds) => write!(
                out,
                "the driver had not built the instrumented kernel after {}",
                counted(seconds, "second")
            ),
            Self::CrashedInBuild => write!(
                out,
                "the driver's compiler crashed on the instrumented kernel"
            ),
            Self::Hung(seconds) => write!(
                out,
                "the instrumented kernel had not ended after {}",
                counted(seconds, "second")
            ),
            Self::Crashed => write!(out, "the program crashed while the instrumented kernel ran"),
            Self::Failed => write!(out, "the device failed while the instrumented kernel ran"),
        }
    }
}

/// The first error in a compiler's log.
pub fn complaint(log: &str) -> String {
    let mut lines = log.lines().map(str::trim).filter(|it| !it.is_empty());
    let error = lines.clone().find(|it| it.to_lowercase().contains("error"));
    let line = error.or(lines.next()).unwrap_or("no reason was given");
    line.chars().take(LONGEST_COMPLAINT).collect()
}

impl Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoSource(NoSource::Binary) => write!(
                out,
                "it comes from a binary whose source clwhy has not seen"
            ),
            Self::NoSource(NoSource::ChangedInclude) => write!(
                out,
                "it comes from a binary, and a file that its source includes has changed since"
            ),
            Self::NoSource(NoSource::Il) => write!(out, "it comes from SPIR-V"),
            Self::NoSource(NoSource::BuiltIn) => write!(out, "it is built into the device"),
            Self::NoSource(NoSource::Unseen) => {
                write!(out, "clwhy did not see its program being built")
            }
            Self::NoClang | Self::NoSource(NoSource::NoClang) => write!(out, "clang was not found"),
            Self::Rejected(why) => write!(out, "clwhy cannot instrument its source: {why}"),
            Self::Unbuilt(why) => write!(
                out,
                "the driver cannot build the instrumented source: {why}"
            ),
            Self::Missing => write!(out, "clang sees no such kernel in the source"),
            Self::Refused(status) => write!(
                out,
                "the driver refuses the instrumented kernel with {status}"
            ),
            Self::GroupSize { group, limit } => write!(
                out,
                "the instrumented kernel fits groups of {limit} work-items, and the launch has {group}"
            ),
            Self::LocalMemory { needed, limit } => write!(
                out,
                "the instrumented kernel needs {needed} bytes of local memory, and the device has {limit}"
            ),
            Self::NoMemory => write!(out, "the device has no memory left for the checks"),
            Self::FaultyLaunch => write!(out, "its launch or an argument is faulty"),
            Self::CommandBuffer => write!(out, "it runs from a command buffer"),
            Self::NoAnswer | Self::NoSource(NoSource::NoAnswer) => {
                write!(out, "the clwhy process did not answer")
            }
            Self::NoCopy => write!(
                out,
                "it writes memory that clwhy cannot copy, so checks might change its results"
            ),
            Self::Uncontained => write!(
                out,
                "it has effects beyond its arguments, so checks might change its results"
            ),
            Self::Mishap(mishap) => mishap.fmt(out),
            Self::EarlierMishap(mishap) => write!(out, "in an earlier run {mishap}"),
            Self::NotChosen => write!(out, "--kernel or --skip-kernel leaves it out"),
            Self::OtherLaunch => write!(out, "some of its launches are outside --launches"),
        }
    }
}

impl Reason {
    /// Whether the user has asked for it.
    pub fn is_by_request(&self) -> bool {
        matches!(self, Self::NotChosen | Self::OtherLaunch)
    }

    /// Whether another finding is the warning or the error for it.
    pub fn is_reported_apart(&self) -> bool {
        matches!(
            self,
            Self::Mishap(_) | Self::EarlierMishap(_) | Self::NoClang | Self::FaultyLaunch
        )
    }

    pub fn remedy(&self) -> Option<&'static str> {
        Some(match self {
            Self::NoSource(NoSource::Binary) | Self::NoSource(NoSource::ChangedInclude) => {
                "if the program caches binaries, empty its cache, so that it builds from source once under --check-kernels"
            }
            Self::NoSource(NoSource::Il) => "build it from OpenCL C source, if the program can",
            Self::NoClang => "install clang, or name it in CLWHY_CLANG",
            Self::GroupSize { .. } | Self::LocalMemory { .. } => "try smaller work-groups",
            Self::Mishap(Mishap::SlowBuild(_)) | Self::EarlierMishap(Mishap::SlowBuild(_)) => {
                "raise --build-time-limit, check it on another driver, or leave it out with --skip-kernel"
            }
            Self::Mishap(_) | Self::EarlierMishap(_) => {
                "name it with --kernel to try again, check it on another driver, or leave it out with --skip-kernel"
            }
            _ => return None,
        })
    }
}

impl UncheckedKernel {
    pub fn new(kernel: &str, reason: Reason, guarded: usize) -> Self {
        Self {
            kernel: kernel.into(),
            reason,
            guarded,
        }
    }
}

impl Rule for UncheckedKernel {
    fn describe(&self) -> Diagnosis {
        let guards = match self.guarded {
            0 => "none of its buffers has guard bytes".into(),
            count => format!("guard bytes catch near overruns of {count} of its buffers"),
        };
        let message = format!("runs `{}` unchecked: {}", self.kernel, self.reason);
        Diagnosis {
            help: self.reason.remedy().map(Into::into),
            kernel_name: Some(self.kernel.clone()),
            ..Diagnosis::new(message).cause(Cause::Unknown).note(guards)
        }
    }

    fn class(&self) -> FaultClass {
        match self.reason {
            Reason::Mishap(_) | Reason::EarlierMishap(_) => FaultClass::Likely,
            _ => FaultClass::Harmless,
        }
    }

    fn key(&self) -> u64 {
        let missing = match self.reason {
            Reason::NoSource(why) => Some(why),
            _ => None,
        };
        FxBuildHasher.hash_one((&self.kernel, std::mem::discriminant(&self.reason), missing))
    }
}
