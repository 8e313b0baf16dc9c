//! The probe's messages and the replies to them.

use crate::Module;
use crate::kernels::{InstrumentedMessage, KernelMessage, Launched};
use clwhy_api::Status;
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::instrumented::Rewritten;
use clwhy_launch::program::{NoSource, Recipe, Translation};
use clwhy_launch::signature::Signature;
use clwhy_launch::withheld::Need;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::{
    CardQuestion, DeferredCheck, Fault, FaultClass, FindingId, LiveObjects, Rehearsal, Site,
    Surroundings,
};
use clwhy_sys::circumstances::Circumstances;
use serde::{Deserialize, Serialize};

/// One life of one process: an `exec` or a `fork` begins another.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProcessId(pub u64);

impl ProcessId {
    /// What a finding and the record of its call in a trace have in common.
    pub fn mark_of(self, finding: FindingId) -> u64 {
        self.0 << 32 | finding.0
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// The first call of a process. The reply is [`Reply::Welcome`], with the shared memory's file.
    Hello,
    /// The executable and its libraries, whenever they have changed.
    Modules(Vec<Module>),
    /// Sent before the driver sees the call, where the fault is known by then.
    Found {
        id: FindingId,
        site: Site,
        class: FaultClass,
        fault: Fault,
    },
    Answered(Answer),
    /// A note for a finding, on who refused its call. It precedes the answer.
    Remark {
        id: FindingId,
        text: String,
    },
    /// How a device falls short of the one that is rehearsed on it.
    Shortfall(Fault),
    /// Source that later messages refer to.
    Build {
        id: u64,
        translation: Translation,
        /// If it may have to be asked for its default language.
        compiler: Option<Box<Compiler>>,
    },
    /// The reply is [`Reply::Variable`].
    Variable {
        address: u64,
    },
    /// A check that needs the source of kernels.
    Deferred {
        id: FindingId,
        site: Site,
        check: DeferredCheck,
    },
    /// The reply is [`Reply::Signature`].
    Signature {
        build: u64,
        kernel: String,
    },
    /// The reply is [`Reply::Footprints`].
    Footprints {
        build: u64,
    },
    /// What the build needs that the rehearsed device lacks. The reply is [`Reply::Need`].
    Need {
        build: u64,
    },
    /// Precedes a finding that the doctor may explain.
    Circumstances(Circumstances),
    /// The probe is about to stop in a debugger, if there is one. The reply is [`Reply::Shown`], or
    /// [`Reply::Suppressed`] if it is not to stop.
    Break {
        id: FindingId,
        debugged: bool,
    },
    /// The reply is [`Reply::Shown`], once the findings so far are.
    Flush,
    /// Faults at the exit, found after so many calls. They and the last census hold only if no
    /// library's destructor makes more.
    UnlessMoreCalls {
        calls: u64,
        faults: Vec<(Site, Fault)>,
    },
    /// What the process has not released: all of it at its exit, and before that only leaks.
    Census {
        tallies: Vec<LiveObjects>,
        at_exit: bool,
    },
    /// A call has run out of memory. The reply is [`Reply::Surroundings`].
    Surroundings(Option<CardQuestion>),
    /// A stack that is new, while failures are injected, and where in shared memory its calls are
    /// counted. The reply is [`Reply::Fail`].
    Site {
        site: Site,
        slot: usize,
    },
    /// Each is answered, with [`Reply::Control`].
    Control(crate::controls::ControlMessage),
    Capture(crate::controls::CaptureMessage),
    Kernels(KernelMessage),
    Instrumented(InstrumentedMessage),
    /// A kernel has run in this way for the first time, with checks inside kernels on.
    Launched(Launched),
    /// Of a watched launch.
    Trail(clwhy_model::in_kernel::Trail),
    /// From a test runner, and not from a probe. The reply is [`Reply::Findings`].
    Checkpoint(Checkpoint),
    /// The probe has given up on this process.
    Panicked(String),
    /// The probe could not get into a child with this file name. The sender may have made no call.
    Unentered(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub expected: Vec<String>,
    /// The test has failed.
    pub failed: bool,
    /// The runner does not show these findings, but does those of its other checkpoints.
    pub hold: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Answer {
    pub id: FindingId,
    #[cfg_attr(feature = "schema", schemars(with = "Option<i32>"))]
    pub status: Option<Status>,
    pub refused: bool,
    /// The probe refused the call in the driver's place.
    #[serde(default)]
    pub simulated: bool,
}

impl Answer {
    pub fn accepted(id: FindingId) -> Self {
        Self {
            id,
            status: Some(clwhy_api::status::CL_SUCCESS),
            refused: false,
            simulated: false,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "one exists at a time")]
pub enum Reply {
    Welcome {
        process: ProcessId,
        settings: Settings,
    },
    Signature(Option<Signature>),
    Variable(Option<clwhy_model::Variable>),
    Surroundings(Surroundings),
    Footprints(Result<Vec<Footprint>, Unread>),
    Need(Option<Need>),
    Rewritten(Result<Rewritten, Reason>),
    Recipe(Result<Recipe, NoSource>),
    Remembered,
    /// The digest of the files, if they are.
    Settled(Option<u64>),
    Allowed(Result<(), Reason>),
    /// A report, as it is stored.
    Findings(Vec<u8>),
    Fail(bool),
    Shown,
    Suppressed,
    Control(Option<crate::controls::ControlReply>),
    Capture(crate::controls::CaptureReply),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub rehearsal: Rehearsal,
    /// None unless limits are to be lifted.
    pub lifts: Option<Vec<clwhy_model::host::Lift>>,
    pub break_on_error: bool,
    pub controls: crate::controls::Controls,
    pub injection: Option<Injection>,
    pub kernels: Option<crate::kernels::KernelChecks>,
    pub choice: crate::kernels::LaunchChoice,
    pub trace: Option<crate::trace::TraceSettings>,
}

impl Settings {
    /// Whether a launch must be known whole, with its values and its source.
    pub fn needs_whole_launches(&self) -> bool {
        self.kernels.is_some() || self.controls.captures || self.profiles()
    }

    pub fn profiles(&self) -> bool {
        self.trace.as_ref().is_some_and(|it| it.profiles)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Injection {
    /// The name of the site whose first call fails.
    pub site: Option<String>,
    /// Every later call of the same function fails too.
    pub persistent: bool,
    /// A failed read or query leaves rubbish where its result was to go.
    pub scribbles: bool,
    /// Where the counts of all sites go, for a sweep to read.
    pub record: Option<std::path::PathBuf>,
}

/// A device's compiler, as another process can reach it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compiler {
    pub device: String,
    /// Those of the device and of its driver.
    pub versions: [String; 2],
    pub circumstances: Circumstances,
}
