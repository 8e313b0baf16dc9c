use crate::rules::prelude::*;
use clwhy_api::Status;
use clwhy_launch::program::NoSource;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use thiserror::Error;

page! {
    /// A kernel ran as it is, without the checks that `--check-kernels` asks for.
    ///
    /// clwhy needs the kernel's source or SPIR-V, and a `clang` that reads it. Without them only the guard bytes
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, Error, Serialize, Deserialize)]
pub enum Reason {
    #[error("{}", lack_of_source(*.0))]
    NoSource(NoSource),
    #[error("{}", lack_of_source(NoSource::NoClang))]
    NoClang,
    #[error("{}", lack_of_source(NoSource::NoAnswer))]
    NoAnswer,
    #[error("clwhy cannot instrument its source: {0}")]
    Rejected(String),
    #[error("the driver cannot build the instrumented source: {0}")]
    Unbuilt(String),
    #[error("clang sees no such kernel in the source")]
    Missing,
    #[error("the driver refuses the instrumented kernel with {0}")]
    Refused(Status),
    #[error(
        "the instrumented kernel fits groups of {limit} work-items, and the launch has {group}"
    )]
    GroupSize { group: u64, limit: u64 },
    #[error(
        "the instrumented kernel needs {needed} bytes of local memory, and the device has {limit}"
    )]
    LocalMemory { needed: u64, limit: u64 },
    #[error("the device has no memory left for the checks")]
    NoMemory,
    #[error("its launch or an argument is faulty")]
    FaultyLaunch,
    #[error("{0} has been called on it, which clwhy does not follow")]
    Unfollowed(String),
    #[error("it runs from a command buffer")]
    CommandBuffer,
    #[error("it writes memory that clwhy cannot copy, so checks might change its results")]
    NoCopy,
    #[error("it has effects beyond its arguments, so checks might change its results")]
    Uncontained,
    #[error(
        "it runs C++ that clwhy does not rewrite, and that may have effects beyond its arguments"
    )]
    UnrewrittenCpp,
    #[error(transparent)]
    Mishap(Mishap),
    #[error("in an earlier run {0}")]
    EarlierMishap(Mishap),
    #[error("--kernel or --skip-kernel leaves it out")]
    NotChosen,
    #[error("some of its launches are outside --launches")]
    OtherLaunch,
    #[error("clwhy cannot instrument its SPIR-V: {0}")]
    Unlifted(String),
}

fn lack_of_source(why: NoSource) -> &'static str {
    match why {
        NoSource::Binary => "it comes from a binary whose source clwhy has not seen",
        NoSource::ChangedInclude => {
            "it comes from a binary, and a file that its source includes has changed since"
        }
        NoSource::Il => "it is linked from SPIR-V and other code",
        NoSource::BuiltIn => "it is built into the device",
        NoSource::Unseen => "clwhy did not see its program being built",
        NoSource::NoClang => "clang was not found",
        NoSource::NoAnswer => "the clwhy process did not answer",
    }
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Error, Serialize, Deserialize)]
pub enum Mishap {
    #[error("the driver had not built the instrumented kernel after {}", counted(*.0, "second"))]
    SlowBuild(u64),
    #[error("the driver's compiler crashed on the instrumented kernel")]
    CrashedInBuild,
    #[error("the instrumented kernel had not ended after {}", counted(*.0, "second"))]
    Hung(u64),
    #[error("the program crashed while the instrumented kernel ran")]
    Crashed,
    #[error("the device failed while the instrumented kernel ran")]
    Failed,
}

/// The first error in a compiler's log.
pub fn complaint(log: &str) -> String {
    let mut lines = log.lines().map(str::trim).filter(|it| !it.is_empty());
    let error = lines.clone().find(|it| it.to_lowercase().contains("error"));
    let line = error.or(lines.next()).unwrap_or("no reason was given");
    line.chars().take(LONGEST_COMPLAINT).collect()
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
