//! Decides which runs of rows are devices, and says what was left out and why.

use super::spelling::{NoValue, Parsed};
use super::{ReadError, Reading, check_count};
use crate::profile::property::Property;
use crate::profile::{Device, Profile, Value};
use clwhy_api::Version;
use clwhy_api::queries::*;
use clwhy_report::plain;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Rows that may be a device, or only a remark that quotes one.
pub struct Candidate {
    pub device: Device,
    /// A value that was kept although the file ends in it.
    pub open_row: Option<(&'static Property, usize)>,
    /// It stands in a reply's quote.
    pub is_quoted: bool,
    line: usize,
    platform: Rc<Device>,
    /// The dump's own count or structure says that a device stands here.
    is_announced: bool,
    unread: BTreeMap<u32, Note>,
}

/// A line number, if one applies, and what to say of it.
type Note = (Option<usize>, String);

/// With this many properties, rows are a device whatever stands around them.
const SUBSTANTIAL: usize = 8;

const MAX_NOTES: usize = 20;

impl Candidate {
    pub fn new(line: usize, platform: Rc<Device>, is_announced: bool) -> Self {
        Self {
            device: Device::default(),
            open_row: None,
            is_quoted: false,
            line,
            platform,
            is_announced,
            unread: BTreeMap::new(),
        }
    }

    /// The first answer stands.
    pub fn put(&mut self, property: &Property, line: usize, text: &str, value: Parsed) {
        match value {
            Ok(value) => _ = self.device.values.entry(property.code()).or_insert(value),
            Err(NoValue::Unanswered) => {}
            Err(unread) => {
                let note = || (Some(line), left_out(property, text, unread));
                self.unread.entry(property.code()).or_insert_with(note);
            }
        }
    }

    /// Prose can begin like a text row, but hardly goes on with a figure or a version.
    fn has_a_fact(&self) -> bool {
        let version = self.device.text(CL_DEVICE_VERSION).and_then(Version::parse);
        let is_figure = |it: &Value| !matches!(it, Value::Text(_) | Value::Names(_));
        let mut values = self.device.values.iter();
        version.is_some() || values.any(|(&code, it)| code != CL_DEVICE_TYPE && is_figure(it))
    }

    /// Whether it only repeats the other. A dump may list a device twice, but not within a quote.
    fn quotes(&self, other: &Self) -> bool {
        let (own, others) = (&self.device.values, &other.device.values);
        let is_excerpt = !self.is_announced && own.len() < others.len();
        let is_reply = self.is_quoted && !other.is_quoted;
        (is_excerpt || is_reply) && own.iter().all(|(code, it)| others.get(code) == Some(it))
    }
}

#[derive(Default)]
pub struct Candidates {
    candidates: Vec<Candidate>,
    notes: Vec<Note>,
    /// The line of the last count of platforms, and how many of them have not come yet.
    awaited_platforms: (usize, u64),
    /// Whether the text is a dump even if it has no device.
    has_structure: bool,
}

impl Candidates {
    pub fn add(&mut self, candidate: Candidate) -> Result<(), ReadError> {
        if candidate.is_announced || candidate.has_a_fact() {
            check_count(self.candidates.len())?;
            self.candidates.push(candidate);
        }
        Ok(())
    }

    pub fn note(&mut self, line: Option<usize>, text: String) {
        self.notes.push((line, text));
    }

    pub fn announce_platforms(&mut self, line: usize, count: u64) {
        self.has_structure = true;
        self.awaited_platforms = (line, count);
    }

    pub fn meet_platform(&mut self) {
        self.has_structure = true;
        self.awaited_platforms.1 = self.awaited_platforms.1.saturating_sub(1);
    }

    pub fn miss_devices(&mut self, before_line: Option<usize>, count: u64) {
        if count > 0 {
            let text =
                format!("the dump is incomplete: it counts {count} more device(s) than it shows");
            self.note(before_line, text);
        }
    }

    pub fn finish(mut self) -> Result<Reading, ReadError> {
        let candidates = std::mem::take(&mut self.candidates);
        let is_sure = |it: &Candidate| it.is_announced || it.device.values.len() >= SUBSTANTIAL;
        let has_sure = candidates.iter().any(is_sure);
        let mut devices = Vec::new();
        for candidate in &candidates {
            if candidates.iter().any(|other| candidate.quotes(other)) {
                continue;
            }
            if has_sure && !is_sure(candidate) {
                let text = "rows that belong to no device are left out";
                self.note(Some(candidate.line), text.into());
            } else if !candidate.device.values.is_empty() {
                devices.push(self.accept(candidate));
            }
        }
        if let (line, count @ 1..) = self.awaited_platforms {
            let text =
                format!("the dump is incomplete: it lacks the devices of {count} platform(s)");
            self.note(Some(line), text);
        }
        if devices.is_empty() && !self.has_structure {
            return Err(ReadError::NoDump);
        }
        if devices.is_empty() && !self.notes.is_empty() {
            return Err(ReadError::CutOff);
        }
        Ok(Reading {
            profile: Profile { devices },
            notes: spell(self.notes),
        })
    }

    fn accept(&mut self, candidate: &Candidate) -> Device {
        let mut device = candidate.device.clone();
        let is_missing = |(code, _): &(&u32, &Note)| candidate.device.get(**code).is_none();
        let unread = candidate.unread.iter().filter(is_missing);
        self.notes.extend(unread.map(|(_, note)| note.clone()));
        if let Some((property, line)) = candidate.open_row
            && device.get(property.code()).is_some()
        {
            device.may_have_more_extensions |= property.code() == CL_DEVICE_EXTENSIONS;
            let name = property.name();
            let text = format!("the file ends within this line, so {name} may be cut short");
            self.note(Some(line), text);
        }
        let essentials = [
            CL_DEVICE_NAME,
            CL_DEVICE_GLOBAL_MEM_SIZE,
            CL_DEVICE_MAX_MEM_ALLOC_SIZE,
            CL_DEVICE_MAX_WORK_GROUP_SIZE,
            CL_DEVICE_EXTENSIONS,
        ];
        let missing = essentials.iter().filter(|it| device.get(**it).is_none());
        let missing = missing.filter_map(|it| Property::of(*it));
        let missing = missing.map(Property::name).join(", ");
        if !missing.is_empty() {
            let title = device.title();
            let text = format!("the dump of {title} is incomplete: it has no {missing}");
            self.note(Some(candidate.line), text);
        }
        device.values.extend(candidate.platform.values.clone());
        device
    }
}

pub fn left_out(property: &Property, text: &str, unread: NoValue) -> String {
    let start = format!("{text:.40}");
    let quoted = plain(&start);
    let why = match unread {
        NoValue::Rounded => format!("`{quoted}` is rounded, and only an exact figure will do"),
        NoValue::CutOff => "the dump seems cut off there".to_owned(),
        NoValue::Wrapped => "the dump is wrapped, and it may go on in the next line".to_owned(),
        NoValue::Garbled | NoValue::Unanswered => format!("`{quoted}` is no value for it"),
    };
    format!("{} is left out: {why}", property.name())
}

fn spell(mut notes: Vec<Note>) -> Vec<String> {
    notes.sort_by_key(|(line, _)| line.unwrap_or(usize::MAX));
    let more = notes.len().saturating_sub(MAX_NOTES);
    let spelt = notes.into_iter().take(MAX_NOTES).map(|note| match note {
        (Some(line), text) => format!("line {line}: {text}"),
        (None, text) => text,
    });
    let rest = (more > 0).then(|| format!("and {more} more notes"));
    spelt.chain(rest).collect()
}
