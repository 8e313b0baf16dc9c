//! Opens a saved report.

use crate::{Report, plain, text::clipped};
use serde::{Deserialize, de::IgnoredAny};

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

impl Report {
    pub const MAX_BYTES: usize = 256 << 20;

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
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{env, fs};

    #[test]
    fn the_published_schema_says_what_the_types_say() {
        let (root, version) = (env!("CARGO_MANIFEST_DIR"), Report::VERSION);
        let path = format!("{root}/../../docs/schemas/report-{version}.json");
        let schema = serde_json::to_string_pretty(&schemars::schema_for!(Report)).unwrap() + "\n";
        if env::var_os("CLWHY_REWRITE_DOCS").is_some() {
            fs::write(&path, &schema).unwrap();
        }
        let is_current = fs::read_to_string(&path).is_ok_and(|it| it == schema);
        assert!(
            is_current,
            "{path} is stale; run `CLWHY_REWRITE_DOCS=1 scripts/test`"
        );
    }
}
