//! Reads a profile or another tool's dump, as saved or as pasted from a forum.
//!
//! Text becomes `lines` without markup, then labelled `rows`, then `candidates` for devices. Whatever
//! is unsure is left out with a note: nothing is guessed.

mod candidates;
mod cells;
mod json;
mod labels;
mod line_break;
mod lines;
mod loose_json;
mod rows;
mod spelling;
mod text;

use super::Profile;

pub const MAX_DUMP_BYTES: usize = 16 << 20;
const MAX_DEVICES: usize = 256;
const MAX_NESTING: usize = 32;

#[derive(Debug, PartialEq)]
pub struct Reading {
    pub profile: Profile,
    /// What was left out or is unsure, safe for a terminal.
    pub notes: Vec<String>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ReadError {
    #[error(
        "it holds no device's properties; expected the output of `clwhy devices --json`, of clinfo \
         (plain, --raw or --json, but not --list), of AMD's clinfo or of Intel's CapsBasic"
    )]
    NoDump,
    #[error("it is empty")]
    Empty,
    #[error("the dump is cut off before its first device")]
    CutOff,
    #[error("it is a profile of version {0}, which needs a newer clwhy")]
    NewerVersion(u64),
    #[error("it is larger than {} MiB, the limit for a dump", MAX_DUMP_BYTES >> 20)]
    TooLarge,
    #[error("it holds more than {MAX_DEVICES} devices or platforms, the limit for a dump")]
    TooManyDevices,
    #[error("its JSON nests deeper than {MAX_NESTING} levels, the limit for a dump")]
    TooDeep,
}

pub fn read(bytes: &[u8]) -> Result<Reading, ReadError> {
    if bytes.len() > MAX_DUMP_BYTES {
        return Err(ReadError::TooLarge);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.trim().is_empty() {
        return Err(ReadError::Empty);
    }
    if let Some(reading) = json::read_untouched(&text)? {
        return Ok(reading);
    }
    let lines = lines::split(&text);
    match json::read(&lines)? {
        Some(reading) => Ok(reading),
        None => text::read(&rows::cut(lines)),
    }
}

fn check_count(so_far: usize) -> Result<(), ReadError> {
    match so_far < MAX_DEVICES {
        true => Ok(()),
        false => Err(ReadError::TooManyDevices),
    }
}
