use super::gap::Gap;
use crate::rules::prelude::*;

page! {
    /// Part of the run went unchecked, through a fault or a limit of clwhy's own.
    ///
    /// The program is not affected. After an internal error the probe passes calls on without looking
    /// at them.
    "incomplete-check", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum IncompleteCheck {
    Gap(Gap),
    Panic(String),
    /// So many findings were not delivered.
    Lost(u64),
    /// The processes of these names were still running when clwhy stopped waiting for them.
    StillRunning(Vec<String>),
    /// So many processes got no memory to share with clwhy.
    Unattached(u64),
    /// The program never came to the site that `--fail` names.
    Unreached(String),
    /// `--check-kernels` has no front end.
    NoClang,
    /// The options that choose launches left none, of the kernels with these names.
    NothingChosen(Vec<String>),
    /// `--kernel` has these names, and no kernel that was launched does.
    NeverLaunched(Vec<String>),
    /// `--check-kernels` could not check so many kernels, in some launch or in all.
    UncheckedKernels(u64),
    /// The reports of so many checked launches were never read.
    LostLaunches(u64),
    /// So many launches of this kernel were to be captured or compared, as the verb says, and for this
    /// reason were not.
    Unsaved {
        verb: String,
        kernel: String,
        launches: u64,
        reason: String,
    },
    /// No launch was chosen for this option.
    NothingSaved(String),
    /// So many sites of a sweep were not made to fail.
    Unswept {
        missed: u64,
        of: u64,
    },
    /// So many processes have no last line in the recording, and these lines cannot be read.
    Recording {
        unfinished: u64,
        damaged_lines: Vec<usize>,
    },
    /// A trace lacks its end.
    CutTrace,
}

impl Rule for IncompleteCheck {
    fn describe(&self) -> Diagnosis {
        let diagnosis = match self {
            Self::Gap(gap) => gap.describe(),
            Self::Panic(message) => {
                Diagnosis::new("clwhy stopped checking a process after an internal error")
                    .note(message)
                    .help("this is a bug in clwhy, not in the program")
            }
            Self::Lost(count) => Diagnosis::new(format!("{} could not be reported", counted(*count, "fault")))
                .note("the program had too many distinct faults, or no file descriptor to spare")
                .help("mend those that are shown, and run again"),
            Self::StillRunning(names) => Diagnosis::new(format!(
                "the program ended and left {} still running, whose later calls escape the checks",
                counted(names.len() as u64, "background job")
            ))
            .note(format!("still running: {}", backticked(names.iter().take(8), "and")))
            .help("have the program wait for its children or stop them, or keep a daemon in the foreground"),
            Self::Unattached(count) => Diagnosis::new(format!("the calls of {} went unchecked", counted(*count, "program")))
                .note("clwhy could not set up the memory that it shares with each process")
                .help("raise `ulimit -f`, `-n` or `-v`, if one is low"),
            Self::NoClang => Diagnosis::new("--check-kernels could not instrument kernels, since clang was not found or cannot be run")
                .help("install clang 14 or later, or name it in CLWHY_CLANG"),
            Self::NothingChosen(kernels) => Diagnosis::new("--kernel, --skip-kernel and --launches left no launch to check")
                .note(format!("the program launched {}", backticked(kernels, "and"))),
            Self::NeverLaunched(names) => Diagnosis::new(format!("--kernel names {}, which the program never launched", backticked(names, "and")))
                .help("check the spelling against the summary's list of kernels"),
            Self::UncheckedKernels(count) => Diagnosis::new(format!("--check-kernels left launches of {} unchecked", counted(*count, "kernel")))
                .note("the summary gives the names and the reasons")
                .help("follow the summary's help where it has one, or accept the gap with --skip-kernel"),
            Self::LostLaunches(count) => Diagnosis::new(format!("--check-kernels got no report from {}", counted(*count, "launch")))
                .note("the process ended first")
                .help("call clFinish before the process ends, above all before `_exit`"),
            Self::Unsaved { verb, kernel, launches, reason } => Diagnosis::new(format!("{} of `{kernel}` could not be {verb}", counted(*launches, "launch")))
                .note(reason)
                .help("--skip-kernel leaves that kernel out"),
            Self::NothingSaved(option) => Diagnosis::new(format!("{option} had no launch to work on"))
                .help("if the program launches kernels, check --kernel, --skip-kernel and --launches"),
            Self::Unreached(site) => Diagnosis::new(format!("the program never came to {site}, so nothing was made to fail"))
 .help("a site's name changes when its line or a caller's moves: `clwhy oom --notes` lists them anew"),
Self::Unswept { missed, of } => Diagnosis::new(format!("{missed} of {} could not be tried", counted(*of, "call site")))
 .note("the sweep was interrupted, or the program does not take the same way each time"),
Self::Recording { unfinished, damaged_lines } => Diagnosis::new("the recording is not complete, so calls and repeats are undercounted")
                .note_if(*unfinished > 0, &format!("{unfinished} of its processes crashed, were killed or are still running"))
                .note_if(!damaged_lines.is_empty(), &format!("these lines are cut off or damaged: {}", list(damaged_lines, "and"))),
            Self::CutTrace => Diagnosis::new("the trace is truncated, and the run's findings are not in it")
                .note("they are stored last: clwhy was killed or still runs, the disk was full, or a copy is incomplete"),
        };
        diagnosis.cause(Cause::Unknown)
    }

    fn key(&self) -> u64 {
        match self {
            Self::Unsaved { kernel, reason, .. } => {
                std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (kernel, reason))
            }
            Self::NothingSaved(_) => 1,
            _ => 0,
        }
    }

    fn class(&self) -> FaultClass {
        match self {
            Self::Gap(gap) => gap.class(),
            _ => FaultClass::Likely,
        }
    }
}
