//! What the probe writes when it runs as a plain layer, for `clwhy report` to read.
//!
//! A recording is lines of JSON. Processes append whole lines, so several can share one file, and a
//! file that a crash cut short is good up to the cut.

use crate::{Answer, Draft, ProcessId};
use clwhy_model::{FindingId, Peak};
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;
const LINE_START: &[u8] = b"{\"clwhy_recording\":";

#[derive(Deserialize)]
struct Versioned {
    clwhy_recording: u32,
}

fn version_of(line: &[u8]) -> Option<u32> {
    let line: Versioned = serde_json::from_slice(line).ok()?;
    Some(line.clwhy_recording)
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Line {
    /// The format's version.
    #[cfg_attr(feature = "schema", schemars(extend("const" = VERSION)))]
    pub clwhy_recording: u32,
    pub process: ProcessId,
    pub event: Event,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Found {
        id: FindingId,
        draft: Box<Draft>,
    },
    Answered(Answer),
    /// The counts so far: at the start, with each finding, and at an orderly exit.
    Totals {
        calls: u64,
        occurrences: Vec<(FindingId, u64)>,
        exited: bool,
        #[serde(default)]
        peaks: Vec<Peak>,
    },
}

impl Line {
    pub fn new(process: ProcessId, event: Event) -> Self {
        Self {
            clwhy_recording: VERSION,
            process,
            event,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(self).unwrap_or_default();
        bytes.push(b'\n');
        bytes
    }
}

#[derive(Debug, Default)]
pub struct Recording {
    pub lines: Vec<Line>,
    /// The numbers of the lines that could not be read, counted from 1.
    pub damaged: Vec<usize>,
}

/// The version of a recording that a later release wrote.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "it is a recording of version {0}, and this clwhy reads up to version {VERSION}: use a newer one"
)]
pub struct TooNew(pub u32);

impl Recording {
    /// None if the file is no recording.
    pub fn read(bytes: &[u8]) -> Option<Result<Self, TooNew>> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // Tools that carry logs sort keys, and cut a file's head off in the middle of a line.
        let is_ours = |line: &[u8]| {
            line.starts_with(LINE_START) || line.starts_with(b"{") && version_of(line).is_some()
        };
        let lines = bytes.trim_ascii_start().split(|byte| *byte == b'\n');
        (lines.take(2).any(is_ours)).then(|| Self::read_lines(bytes))
    }

    fn read_lines(bytes: &[u8]) -> Result<Self, TooNew> {
        let mut recording = Self::default();
        let lines = (1..).zip(bytes.split(|byte| *byte == b'\n'));
        for (number, text) in lines.filter(|(_, text)| !text.trim_ascii().is_empty()) {
            match (version_of(text), serde_json::from_slice(text)) {
                (Some(version), _) if version > VERSION => return Err(TooNew(version)),
                (_, Ok(line)) => recording.lines.push(line),
                (_, Err(_)) => recording.damaged.push(number),
            }
        }
        Ok(recording)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn totals(calls: u64) -> Line {
        let event = Event::Totals {
            calls,
            occurrences: Vec::new(),
            exited: false,
            peaks: Vec::new(),
        };
        Line::new(ProcessId(1), event)
    }

    #[test]
    fn a_later_version_and_another_file_are_told_apart() {
        let later = Recording::read(b"{\"clwhy_recording\":2}").unwrap();
        assert_eq!(later.err(), Some(TooNew(2)));
        assert!(Recording::read(b"{\"version\":1}").is_none());
    }

    #[test]
    fn the_order_of_keys_does_not_matter() {
        let line = br#"{"process": 1, "event": {"totals": {"exited": false, "occurrences": [], "calls": 5}}, "clwhy_recording": 1}"#;
        assert_eq!(Recording::read(line).unwrap().unwrap().lines, [totals(5)]);
    }

    #[test]
    fn a_recording_without_its_head_opens_from_the_first_whole_line() {
        let bytes = [totals(1).to_bytes(), totals(2).to_bytes()].concat();
        let recording = Recording::read(&bytes[9..]).unwrap().unwrap();
        assert_eq!(recording.lines, [totals(2)]);
        assert_eq!(recording.damaged, [1]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn a_cut_recording_opens_up_to_the_cut(calls: u64, missing in 2..40usize) {
            let bytes = [totals(calls).to_bytes(), totals(1).to_bytes()].concat();
            let recording = Recording::read(&bytes[..bytes.len() - missing]).unwrap().unwrap();
            prop_assert_eq!(recording.lines, [totals(calls)]);
            prop_assert_eq!(recording.damaged, [2]);
        }
    }
}
