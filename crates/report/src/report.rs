//! A report, and opening a saved one. The field names are the JSON that users store and parse.

use crate::text::{clipped, plain};
use crate::{Finding, Memory, Severity};
use serde::{Deserialize, Serialize, de::IgnoredAny};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    /// Of a run with `--watch`: one for each watched launch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<clwhy_model::in_kernel::Trail>,
    /// The kinds of check that the run, or one of its processes, had to do without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks_off: Vec<CheckOff>,
    /// Of `clwhy profile`, and of a trace: where the time went.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<crate::Profile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckOff {
    pub checks: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Suppressed {
    /// The flag, or the file and line.
    pub by: String,
    pub reason: Option<String>,
    pub finding: Finding,
}

impl Report {
    pub const VERSION: u32 = 1;
    pub const MAX_BYTES: usize = 256 << 20;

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
            watched: Vec::new(),
            checks_off: Vec::new(),
            profile: None,
        }
    }

    /// Reads what `--json` wrote. Fields that this release does not know are ignored.
    pub fn from_json(bytes: &[u8]) -> Result<Self, ReportError> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(ReportError::TooLarge);
        }
        let refuse = |reason: &str| Err(ReportError::NotAReport(reason.to_owned()));
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match json.trim_ascii_start().first() {
            Some(b'{') => {}
            Some(_) => return refuse("a report is JSON in UTF-8 and begins with `{`"),
            None => return refuse("it is empty"),
        }
        // The parser takes a minus sign at the very end for a bad number, not for an early end.
        let envelope: Envelope = serde_json::from_slice(json.strip_suffix(b"-").unwrap_or(json))?;
        match envelope.version {
            _ if envelope.devices.is_some() && envelope.findings.is_none() => {
                refuse("it describes devices, which `clwhy devices FILE` shows")
            }
            None | Some(0) => refuse("it has no `version` of 1 or more"),
            Some(version) if version > Self::VERSION.into() => {
                Err(ReportError::NewerVersion(version))
            }
            Some(_) => Ok(serde_json::from_slice(json)?),
        }
    }

    pub fn of_command(self, command: &[std::ffi::OsString]) -> Self {
        let words = command.iter().map(|it| it.to_string_lossy().into());
        let command = words.collect();
        Self { command, ..self }
    }

    /// The command as a shell would take it.
    pub fn command_line(&self) -> Option<String> {
        let words = self.command.iter().map(String::as_str);
        let line = shlex::Quoter::new().allow_nul(true).join(words).ok()?;
        (!line.is_empty()).then_some(line)
    }

    /// The errors and warnings.
    pub fn alarms(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|it| it.severity > Severity::Note)
    }

    pub fn count(&self, severity: Severity) -> usize {
        let of_severity = |finding: &&Finding| finding.severity == severity;
        self.findings.iter().filter(of_severity).count()
    }
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    #[error("it is not a clwhy report: {0}")]
    NotAReport(String),
    #[error(
        "it is a report of version {0}, and this clwhy reads up to version {known}: update clwhy",
        known = Report::VERSION
    )]
    NewerVersion(u64),
    #[error(
        "it is larger than {} bytes, the limit for a report",
        Report::MAX_BYTES
    )]
    TooLarge,
    #[error("it is cut off: the JSON stops short at line {line}")]
    CutOff { line: usize },
}

impl From<serde_json::Error> for ReportError {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() {
            return Self::CutOff { line: error.line() };
        }
        // The parser quotes the value that it refuses.
        Self::NotAReport(plain(&clipped(&error.to_string(), 300)).into_owned())
    }
}

/// What can be asked of a report of any version.
#[derive(Deserialize)]
struct Envelope {
    version: Option<u64>,
    findings: Option<IgnoredAny>,
    devices: Option<IgnoredAny>,
}
