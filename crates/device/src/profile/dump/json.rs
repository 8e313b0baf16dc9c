//! Reads clwhy's own profiles and `clinfo --json`.

use super::candidates::{Candidate, Candidates};
use super::line_break::{LineBreak, has_prefix, last_word};
use super::lines::DumpLine;
use super::loose_json::{self, Json};
use super::spelling::{self, NoValue};
use super::{ReadError, Reading, check_count};
use crate::profile::property::{Property, Shape};
use crate::profile::{Device, Profile, Value};
use itertools::Itertools;
use serde::de::IgnoredAny;
use std::collections::HashSet;
use std::rc::Rc;

/// The keys with which either kind of document may begin.
const FIRST_KEYS: [&str; 4] = [
    "\"platforms\"",
    "\"devices\"",
    "\"version\"",
    "\"icd_loader\"",
];

/// None if the text holds neither kind of document.
pub fn read(lines: &[DumpLine]) -> Result<Option<Reading>, ReadError> {
    read_documents(&rejoin(lines))
}

/// A profile that is as clwhy saved it has no markup, though a device's names may look like some.
pub fn read_untouched(text: &str) -> Result<Option<Reading>, ReadError> {
    match text.starts_with("{\n  \"version\"") && serde_json::from_str::<IgnoredAny>(text).is_ok() {
        true => read_documents(&format!("{text}\n")),
        false => Ok(None),
    }
}

fn read_documents(text: &str) -> Result<Option<Reading>, ReadError> {
    let (mut rest, mut line) = (text, 1);
    let mut candidates = Candidates::default();
    let mut is_dump = false;
    while let Some(start) = document_start(rest) {
        line += rest[..start].matches('\n').count();
        let (document, after) = loose_json::parse(&rest[start..], line)?;
        if let Some(devices) = devices(&document)? {
            is_dump = true;
            candidates.announce_platforms(line, 0);
            devices.into_iter().try_for_each(|it| candidates.add(it))?;
            if matches!(document, Json::Cut(_)) {
                candidates.note(None, "the JSON is cut off".to_owned());
            }
        }
        line += rest[start..rest.len() - after.len()].matches('\n').count();
        rest = after;
    }
    is_dump.then(|| candidates.finish()).transpose()
}

fn document_start(text: &str) -> Option<usize> {
    let mut braces = text.match_indices('{').map(|(at, _)| at);
    braces.find(|at| {
        let after = text[at + 1..].trim_start();
        FIRST_KEYS.iter().any(|key| has_prefix(after, key))
    })
}

/// None for a document about something else.
fn devices(document: &Json) -> Result<Option<Vec<Candidate>>, ReadError> {
    let listed = document.list("devices");
    let mut candidates = Vec::new();
    let mut add = |devices: &[Json], platform: Rc<Device>| {
        for device in devices {
            check_count(candidates.len())?;
            candidates.push(candidate(device, platform.clone()));
        }
        Ok::<_, ReadError>(())
    };
    if let (Some(version), Some(_)) = (document.get("version"), document.get("devices")) {
        match spelling::number(&flatten(version)) {
            Ok(1..=Profile::VERSION) => {}
            Ok(version @ 1..) => return Err(ReadError::NewerVersion(version)),
            _ => return Ok(None),
        }
        add(listed, Rc::default())?;
    } else if document.get("platforms").is_some()
        || listed.iter().any(|entry| entry.get("online").is_some())
    {
        // Each entry of `devices` is for the platform at the same place in `platforms`.
        let mut platforms = document.list("platforms").iter();
        for entry in listed {
            let platform = platforms.next().map(|it| candidate(it, Rc::default()));
            let platform = platform.map(|it| it.device).unwrap_or_default();
            add(entry.list("online"), platform.into())?;
        }
    } else {
        return Ok(None);
    }
    let is_blank = |candidate: &Candidate| candidate.device.values.is_empty();
    let is_other = !candidates.is_empty()
        && candidates.iter().all(is_blank)
        && !matches!(document, Json::Cut(_));
    Ok((!is_other).then_some(candidates))
}

/// The lines without their markup, each on its own line number and with the spaces at a wrap.
fn rejoin(lines: &[DumpLine]) -> String {
    let (mut text, mut number) = (String::new(), 1);
    let has_lost_spaces = is_wrapped_between_words(lines);
    for line in lines {
        let space = |is_there| if is_there { " " } else { "" };
        text += &"\n".repeat(line.number - number);
        text.extend([
            space(line.starts_with_space),
            &line.text,
            space(line.ends_with_space || has_lost_spaces && !line.is_open),
        ]);
        number = line.number;
    }
    text + "\n"
}

/// Whether line ends stand where spaces were, and never within a name.
fn is_wrapped_between_words(lines: &[DumpLine]) -> bool {
    let is_for_space = |[line, next]: &[DumpLine; 2]| {
        let is_at_colon = line.text.ends_with("\" :") || next.text.starts_with(": ");
        !line.ends_with_space
            && !next.starts_with_space
            && (is_at_colon || LineBreak::between(line, next) == LineBreak::BetweenNames)
    };
    let splits_a_name = |[line, next]: &[DumpLine; 2]| {
        let is_of_key = |c: char| c.is_ascii_uppercase() || c == '_';
        let goes_on = next.text.starts_with(is_of_key) && !next.text.starts_with("CL_");
        let is_in_key = last_word(&line.text).starts_with("CL_") && goes_on;
        is_in_key || LineBreak::between(line, next) == LineBreak::WithinName
    };
    lines.array_windows().any(is_for_space) && !lines.array_windows().any(splits_a_name)
}

fn candidate(object: &Json, platform: Rc<Device>) -> Candidate {
    let line = object.members().first().map_or(1, |(_, line, _)| *line);
    let mut candidate = Candidate::new(line, platform, true);
    let unstated_flags = object.get("unstated");
    let doubt = object.get("may_have_more_extensions");
    candidate.device.may_have_more_extensions = doubt.is_some_and(|it| flatten(it) == "true");
    let mut seen = HashSet::new();
    for (key, line, json) in object.members() {
        let Some(property) = Property::named(key) else {
            continue;
        };
        let text = match (property.shape, json.get("raw")) {
            (Shape::Flags(..) | Shape::Version, Some(raw)) => flatten(raw),
            _ => flatten(json),
        };
        let mut value = match json {
            Json::Cut(_) => Err(NoValue::CutOff),
            Json::Scalar(word) if word == "null" => Err(NoValue::Unanswered),
            _ => spelling::parse(property, &text),
        };
        if let Ok(Value::Flags { unstated, .. }) = &mut value
            && seen.insert(property.code())
            && let Some(names) = unstated_flags.and_then(|flags| flags.get(key))
            && let Ok(Value::Flags { set, .. }) = spelling::parse(property, &flatten(names))
        {
            *unstated = set;
        }
        candidate.put(property, *line, &text, value);
    }
    candidate
}

/// A value as the text layouts would spell it.
fn flatten(json: &Json) -> String {
    let version = |entry: &Json| flatten(entry.get("raw").unwrap_or(entry));
    let member = |(name, _, entry): &(String, usize, Json)| format!("{name}:{}", version(entry));
    match json {
        Json::Scalar(text) => text.clone(),
        Json::Cut(_) => String::new(),
        Json::Array(items) => items.iter().map(flatten).join(", "),
        Json::Object(members) => members.iter().map(member).join(", "),
    }
}
