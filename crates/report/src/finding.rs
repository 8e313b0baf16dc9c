//! A report and its findings. The field names are the JSON that users store and parse.

use crate::Memory;
use clwhy_api::Status;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    pub version: u32,
    /// The release of clwhy that made the report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clwhy_version: Option<String>,
    /// The program that was run, and its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// How many OpenCL calls were seen, in all processes.
    pub calls: u64,
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Memory::is_empty")]
    pub memory: Memory,
    /// The findings that the user's settings hide.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suppressed: Vec<Suppressed>,
    /// Where each suppression that hid nothing was set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused_suppressions: Vec<String>,
    /// Of a sweep: each call site that was to fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sites: Vec<crate::SweptSite>,
    /// Of a run with `--check-kernels`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel_checks: Option<crate::CheckedKernels>,
    /// The kinds of check that the run, or one of its processes, had to do without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks_off: Vec<CheckOff>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CheckOff {
    pub checks: String,
    pub reason: String,
}

impl Report {
    pub const VERSION: u32 = 1;

    pub fn new(calls: u64, findings: Vec<Finding>) -> Self {
        Self {
            version: Self::VERSION,
            clwhy_version: Some(env!("CARGO_PKG_VERSION").into()),
            command: Vec::new(),
            calls,
            findings,
            memory: Memory::default(),
            suppressed: Vec::new(),
            unused_suppressions: Vec::new(),
            sites: Vec::new(),
            kernel_checks: None,
            checks_off: Vec::new(),
        }
    }

    pub fn of_command(self, command: &[std::ffi::OsString]) -> Self {
        let words = command.iter().map(|it| it.to_string_lossy().into());
        let command = words.collect();
        Self { command, ..self }
    }

    /// The command as a shell would take it.
    pub(crate) fn command_line(&self) -> Option<String> {
        let words = self.command.iter().map(String::as_str);
        let line = shlex::Quoter::new().allow_nul(true).join(words).ok()?;
        (!line.is_empty()).then_some(line)
    }

    pub fn count(&self, severity: Severity) -> usize {
        let of_severity = |finding: &&Finding| finding.severity == severity;
        self.findings.iter().filter(of_severity).count()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Harmless, such as a query that the program expects may fail.
    Note,
    /// Likely wrong, or works here and not elsewhere.
    Warning,
    /// Wrong, or failed for want of resources.
    #[default]
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// Change the program.
    Bug,
    /// The program is right and something ran out.
    Exhausted,
    /// The installation or the driver.
    Environment,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub cause: Cause,
    /// The call to change, which may be earlier than the one that reported the failure.
    pub call: Option<String>,
    /// What the driver answered, if it answered.
    #[cfg_attr(test, schemars(with = "Option<i32>"))]
    pub status: Option<Status>,
    /// clwhy gave `status` in the driver's place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    pub count: u64,
    /// Continues the sentence that `call` begins; without a call it stands alone.
    pub message: String,
    #[serde(default)]
    pub notes: Vec<String>,
    /// The one of `notes` that belongs under the call in a source excerpt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub help: Option<String>,
    /// Innermost first, from the user's own line: the frames of wrappers are in `through`.
    #[serde(default)]
    pub stack: Vec<Frame>,
    /// The wrappers' frames between the OpenCL call and `stack`, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<Frame>,
    #[serde(default)]
    pub related: Vec<Related>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<KernelPlace>,
    /// Text that is in no file of the user's, such as kernel source or build options.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excerpts: Vec<Excerpt>,
    /// The compiler's whole log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build_log: Option<String>,
    /// Later failures that this one caused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub followers: Vec<Follower>,
    /// What a program that crashed or was stopped did last, oldest first within each thread.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub last_calls: Vec<RecentCall>,
    /// Tells this finding again in another run, after edits and in another checkout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

impl Finding {
    /// Who refused the call, and with what.
    pub(crate) fn refusal(&self) -> Option<String> {
        Some(match self.status.filter(|it| !it.is_success())? {
            status if self.simulated => format!("clwhy answered {status} in the driver's place"),
            status => format!("the driver answered {status}"),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Suppressed {
    /// The flag, or the file and line.
    pub by: String,
    pub reason: Option<String>,
    pub finding: Finding,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// The executable or library. A script's frame has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// The call's address within `module`, as `addr2line` takes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
}

/// Another place that has a part in a finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Related {
    pub message: String,
    /// The OpenCL call made there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    #[serde(default)]
    pub stack: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct KernelPlace {
    pub name: Option<String>,
    /// Counts from 1 in the source as the program passed it, or in `file`.
    pub line: Option<u32>,
    /// The included file that has the line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The one line in the user's files that has the same text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likely_at: Option<Frame>,
}

/// One line of a text, with a remark on a part of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Excerpt {
    /// What the text is: `kernel source`, `build options` or a header's name.
    pub origin: String,
    pub line: u32,
    pub text: String,
    pub mark: Mark,
}

impl Excerpt {
    pub const KERNEL_SOURCE: &str = "kernel source";
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Mark {
    /// In bytes from the start of the line.
    pub start: usize,
    pub end: usize,
    pub message: String,
}

/// A call that failed only because an earlier one had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Follower {
    pub call: String,
    #[cfg_attr(test, schemars(with = "Option<i32>"))]
    pub status: Option<Status>,
    /// What became of a call that did not fail itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub count: u64,
    #[serde(default)]
    pub stack: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RecentCall {
    pub thread: u32,
    pub call: String,
    /// `name=value`, for each argument.
    pub arguments: Vec<String>,
    /// None for a call that was still in progress.
    #[cfg_attr(test, schemars(with = "Option<i32>"))]
    pub status: Option<Status>,
    pub place: Option<Frame>,
}
