//! Reads clwhy's own profiles and `clinfo --json`.

use super::drafts::{Draft, Drafts};
use super::lines::Line;
use super::loose_json::{self, Json};
use super::spelling::{self, Unread};
use super::{ReadError, Reading};
use crate::device::property::{Property, Shape};
use crate::device::{Device, Profile, UNSTATED_KEY, Value};

/// The keys with which either kind of document may begin.
const FIRST_KEYS: [&str; 4] = [
    "\"platforms\"",
    "\"devices\"",
    "\"version\"",
    "\"icd_loader\"",
];

/// None if the text holds neither kind of document.
pub fn read(lines: &[Line]) -> Result<Option<Reading>, ReadError> {
    let text = rejoin(lines);
    let opens_document = |at: &usize| {
        let after = text[at + 1..].trim_start();
        let starts_with = |key: &&str| {
            after
                .get(..key.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(key))
        };
        FIRST_KEYS.iter().any(starts_with)
    };
    let Some(start) = text
        .match_indices('{')
        .map(|(at, _)| at)
        .find(opens_document)
    else {
        return Ok(None);
    };
    let line = text[..start].matches('\n').count() + 1;
    let document = loose_json::parse(&text[start..], line)?;
    let listed = document.get("devices").map_or(&[][..], Json::items);
    let platforms = document.get("platforms").map_or(&[][..], Json::items);
    let mut drafts = Drafts::default();
    if matches!(document, Json::Cut(_)) {
        drafts.note(None, "the JSON is cut off".to_owned());
    }
    if let Some(version) = document
        .get("version")
        .filter(|_| document.get("devices").is_some())
    {
        match spelling::number(&flatten(version)) {
            Ok(1..=Profile::VERSION) => {}
            Ok(version @ 1..) => return Err(ReadError::NewerVersion(version)),
            _ => return Ok(None),
        }
        for device in listed {
            drafts.add(draft(device, Device::default()))?;
        }
    } else if document.get("platforms").is_some()
        || listed.iter().any(|entry| entry.get("online").is_some())
    {
        // Each entry of `devices` is for the platform at the same place in `platforms`.
        for (index, entry) in listed.iter().enumerate() {
            let platform = platforms
                .get(index)
                .map(|platform| draft(platform, Device::default()).device);
            for device in entry.get("online").map_or(&[][..], Json::items) {
                drafts.add(draft(device, platform.clone().unwrap_or_default()))?;
            }
        }
    } else {
        return Ok(None);
    }
    if drafts.is_blank() {
        return Ok(None);
    }
    drafts.announce_platforms(line, 0);
    drafts.finish().map(Some)
}

/// The lines without their markup, each on its own line number and with the spaces at a wrap.
fn rejoin(lines: &[Line]) -> String {
    let (mut text, mut number) = (String::new(), 1);
    for line in lines {
        let space = |is_there| if is_there { " " } else { "" };
        text += &"\n".repeat(line.number - number);
        text.extend([
            space(line.starts_with_space),
            &line.text,
            space(line.ends_with_space),
        ]);
        number = line.number;
    }
    text + "\n"
}

fn draft(object: &Json, platform: Device) -> Draft {
    let line = object.members().first().map_or(1, |(_, line, _)| *line);
    let mut draft = Draft::new(line, platform, true);
    for (key, line, json) in object.members() {
        let Some(property) = Property::named(key) else {
            continue;
        };
        let text = match (property.shape, json.get("raw")) {
            (Shape::Flags(..) | Shape::Version, Some(raw)) => flatten(raw),
            _ => flatten(json),
        };
        let mut value = match json {
            Json::Cut(_) => Err(Unread::CutOff),
            Json::Scalar(word) if word == "null" => Err(Unread::Unanswered),
            _ => spelling::parse(property, &text),
        };
        if let Ok(Value::Flags { unstated, .. }) = &mut value
            && let Some(names) = object.get(UNSTATED_KEY).and_then(|flags| flags.get(key))
            && let Ok(Value::Flags { set, .. }) = spelling::parse(property, &flatten(names))
        {
            *unstated = set;
        }
        draft.put(property, *line, &text, value);
    }
    draft
}

/// A value as the text layouts would spell it.
fn flatten(json: &Json) -> String {
    let pieces: Vec<String> = match json {
        Json::Scalar(text) => return text.clone(),
        Json::Cut(_) => return String::new(),
        Json::Array(items) => items.iter().map(flatten).collect(),
        Json::Object(members) => {
            let version = |entry: &Json| flatten(entry.get("raw").unwrap_or(entry));
            members
                .iter()
                .map(|(name, _, entry)| format!("{name}:{}", version(entry)))
                .collect()
        }
    };
    pieces.join(", ")
}
