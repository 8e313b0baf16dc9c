//! Cuts lines into rows, each a known label and its value.
//!
//! A row is found by its words alone, since pasting loses columns and indentation. All tools'
//! labels are tried at once and the longest wins, so one file may hold the dumps of several.

use super::lines::Line;
use super::{clinfo, vendor_tools, wraps};
use crate::profile::property::Property;
use clwhy_api::queries::{self, CL_DEVICE_EXTENSIONS, CL_PLATFORM_EXTENSIONS};
use std::collections::HashMap;
use std::sync::LazyLock;

pub type Label = (&'static str, Field);

#[derive(Clone, Copy, Debug)]
pub enum Field {
    Property(u32),
    /// A label so common that it counts only well inside a device.
    Vague(u32),
    /// Several properties in one row.
    Numbers(&'static [u32]),
    /// With the byte order after it, in clinfo.
    AddressBits,
    Endianness,
    /// One dimension of the largest work-item sizes.
    ItemSize,
    /// These labels count only beneath it.
    Heading(&'static [Label]),
    /// A heading over one row for each flag.
    Flags(u32, &'static [Label]),
    Flag(u64),
    PlatformCount,
    DeviceCount,
    /// Devices that a compiler can target but that are not installed.
    OfflineDevices,
    PlatformNames,
    TypeCount,
    TypeHeading(u64),
    Unkept,
}

pub struct Row {
    pub line: usize,
    pub field: Field,
    pub value: String,
    /// The `POCL/0` that `clinfo --raw` puts before a device's rows.
    pub tag: Option<String>,
    /// The text ends within or right after the value, with no line end.
    pub is_open: bool,
    /// The next line may be the rest of the value, and nothing tells whether it is.
    pub may_go_on: bool,
}

impl Field {
    pub fn property(self) -> Option<&'static Property> {
        match self {
            Self::Property(code) | Self::Vague(code) | Self::Flags(code, _) => Property::of(code),
            _ => None,
        }
    }

    pub fn lists_extensions(self) -> bool {
        use Field::{Property, Vague};
        matches!(
            self,
            Property(CL_DEVICE_EXTENSIONS | CL_PLATFORM_EXTENSIONS) | Vague(CL_DEVICE_EXTENSIONS)
        )
    }
}

/// The labels that count anywhere, by their first word.
static INDEX: LazyLock<HashMap<String, Vec<Label>>> = LazyLock::new(|| {
    let kept = queries::ALL
        .iter()
        .filter(|query| Property::of(query.code).is_some());
    let names = kept.map(|query| (query.name, Field::Property(query.code)));
    let unkept = clinfo::UNKEPT.iter().map(|label| (*label, Field::Unkept));
    let tables = [clinfo::LABELS, vendor_tools::AMD, vendor_tools::CAPS_BASIC];
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for label in tables.concat().into_iter().chain(names).chain(unkept) {
        index.entry(first_word(label.0)).or_default().push(label);
    }
    index
});

/// A line with this many labels is a paragraph that has lost its line ends.
const RUN_TOGETHER: usize = 12;

/// How many bullets and tags may stand before a label.
const MAX_PREFIXES: usize = 6;

const LONGEST_ERROR: usize = 200;

pub fn cut(lines: Vec<Line>) -> Vec<Row> {
    let lines = wraps::undo_hard_wrap(lines);
    let label_count = |line: &Line| {
        let starts = word_starts(&line.text).filter(|&at| find(&line.text[at..], &[]).is_some());
        starts.take(RUN_TOGETHER).count()
    };
    let is_run_together = lines.iter().any(|line| label_count(line) == RUN_TOGETHER);
    let wrap = wraps::Wrap::of(&lines);
    let mut rows: Vec<Row> = Vec::new();
    let mut nested: &[Label] = &[];
    // The line on which the last row ended, while the next may still continue it.
    let mut previous: Option<&Line> = None;
    for line in &lines {
        let first = rows.len();
        if is_run_together {
            cut_paragraph(line, &mut nested, &mut rows);
        } else if let Some((tag, field, value)) = row_at_start(&line.text, nested) {
            push(&mut rows, &mut nested, line, tag, field, value);
        }
        if rows.len() == first {
            let row = rows.last_mut().zip(previous);
            if !row.is_some_and(|(row, previous)| wraps::extend(row, previous, line, wrap)) {
                previous = None;
                continue;
            }
        }
        previous = Some(line);
        if let Some(row) = rows.last_mut() {
            row.is_open = line.is_open;
        }
    }
    rows
}

fn push(
    rows: &mut Vec<Row>,
    nested: &mut &'static [Label],
    line: &Line,
    tag: Option<&str>,
    (field, is_nested): (Field, bool),
    value: &str,
) {
    match field {
        Field::Heading(labels) | Field::Flags(_, labels) => *nested = labels,
        _ if !is_nested => *nested = &[],
        _ => {}
    }
    rows.push(Row {
        line: line.number,
        field,
        value: value
            .trim_start_matches([' ', ':', '*', '|'])
            .trim_end()
            .to_owned(),
        tag: tag.map(str::to_owned),
        is_open: false,
        may_go_on: false,
    });
}

/// Each label in the line begins a row, whose value reaches to the next.
fn cut_paragraph(line: &Line, nested: &mut &'static [Label], rows: &mut Vec<Row>) {
    let text = &line.text;
    let (mut tag, mut value_start, mut label_end) = (None, None, 0);
    for at in word_starts(text) {
        // clinfo's error text names queries, which are no labels there.
        if text[at..].starts_with('<') {
            let length = text[at..]
                .bytes()
                .take(LONGEST_ERROR)
                .position(|byte| byte == b'>');
            label_end = label_end.max(at + length.unwrap_or(0));
        }
        let new_tag = device_tag(&text[at..]);
        let found = find(&text[at..], nested);
        if at < label_end || (new_tag.is_none() && found.is_none()) {
            continue;
        }
        if let Some((start, row)) = value_start.take().zip(rows.last_mut()) {
            row.value += text[start..at].trim_matches([' ', ':']);
        }
        tag = new_tag.or(tag);
        if let Some((field, rest)) = found {
            push(rows, nested, line, tag, field, "");
            label_end = text.len() - rest.len();
            value_start = Some(label_end);
        }
    }
    if let Some((start, row)) = value_start.zip(rows.last_mut()) {
        row.value += text[start..].trim_matches([' ', ':']);
    }
}

fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    (0..bytes.len()).filter(move |&at| bytes[at] != b' ' && (at == 0 || bytes[at - 1] == b' '))
}

/// The field, with whether it is one of the nested.
type Found = (Field, bool);

fn row_at_start<'a>(
    mut text: &'a str,
    nested: &[Label],
) -> Option<(Option<&'a str>, Found, &'a str)> {
    let mut tag = None;
    for _ in 0..=MAX_PREFIXES {
        if let Some((found, value)) = find(text, nested) {
            return Some((tag, found, value));
        }
        tag = device_tag(text).or(tag);
        text = match text.chars().next()? {
            '[' => text.split_once(']')?.1,
            _ => text.strip_prefix(['*', '-', '#', '•', '>'])?,
        }
        .trim_start();
    }
    None
}

pub fn device_tag(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('[')?;
    let tag = &inner[..inner.bytes().take(32).position(|byte| byte == b']')?];
    let (_, device) = tag.split_once('/')?;
    (device == "*" || device.parse::<i32>().is_ok()).then_some(tag)
}

/// The longest label at the start of `text`, and what follows it.
fn find<'a>(text: &'a str, nested: &[Label]) -> Option<(Found, &'a str)> {
    let anywhere = INDEX.get(&first_word(text)).into_iter().flatten();
    let labels = anywhere.map(|label| (label, false));
    let labels = labels.chain(nested.iter().map(|label| (label, true)));
    labels
        .filter_map(|(&(label, field), is_nested)| Some(((field, is_nested), after(text, label)?)))
        .min_by_key(|(_, rest)| rest.len())
}

fn first_word(text: &str) -> String {
    let word = text
        .chars()
        .take(64)
        .take_while(|c| !matches!(c, ' ' | ':' | '['));
    word.map(|c| c.to_ascii_lowercase()).collect()
}

fn after<'a>(mut text: &'a str, label: &str) -> Option<&'a str> {
    for word in label.split(' ') {
        let (start, rest) = text.trim_start().split_at_checked(word.len())?;
        text = start.eq_ignore_ascii_case(word).then_some(rest)?;
    }
    let ends_here = label.ends_with([':', '[', ')']) || text.is_empty();
    (ends_here || text.starts_with([' ', ':', '*'])).then_some(text)
}

pub fn is_row(line: &Line) -> bool {
    row_at_start(&line.text, &[]).is_some()
}
