//! Cuts lines into rows, each a known label and its value.

mod wraps;

use super::labels::{Field, Label, Match, device_tag, find, row_at_start};
use super::lines::DumpLine;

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
    pub is_quoted: bool,
}

/// A line with this many labels is a paragraph that has lost its line ends.
const RUN_TOGETHER: usize = 12;

const LONGEST_ERROR: usize = 200;

pub fn cut(lines: Vec<DumpLine>) -> Vec<Row> {
    let lines = wraps::undo_hard_wrap(lines);
    let label_count = |line: &DumpLine| {
        let starts = word_starts(&line.text).filter(|&at| find(&line.text[at..], &[]).is_some());
        starts.take(RUN_TOGETHER).count()
    };
    let is_run_together = lines.iter().any(|line| label_count(line) == RUN_TOGETHER);
    let wrap = wraps::Wrap::of(&lines);
    let mut rows: Vec<Row> = Vec::new();
    let mut nested: &[Label] = &[];
    // The line on which the last row ended, while the next may still continue it.
    let mut previous: Option<&DumpLine> = None;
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
    line: &DumpLine,
    tag: Option<&str>,
    (field, is_nested): Match,
    value: &str,
) {
    match field {
        Field::Heading(labels) | Field::Flags(_, labels) => *nested = labels,
        _ if !is_nested => *nested = &[],
        _ => {}
    }
    let value = value.trim_start_matches([' ', ':', '*', '|']);
    rows.push(Row {
        line: line.number,
        field,
        value: value.trim_end().to_owned(),
        tag: tag.map(str::to_owned),
        is_open: false,
        may_go_on: false,
        is_quoted: line.is_quoted,
    });
}

/// Each label in the line begins a row, whose value reaches to the next.
fn cut_paragraph(line: &DumpLine, nested: &mut &'static [Label], rows: &mut Vec<Row>) {
    let text = &line.text;
    let (mut tag, mut value_start, mut label_end) = (None, None, 0);
    for at in word_starts(text) {
        // clinfo's error text names queries, which are no labels there.
        if text[at..].starts_with('<') {
            let mut error = text[at..].bytes().take(LONGEST_ERROR);
            let length = error.position(|byte| byte == b'>');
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
