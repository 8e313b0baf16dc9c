//! Values that go on over several lines: lists, and rows that a console or a mail program broke.
//!
//! The list of extensions is the longest row of any dump, so it shows whether lines were wrapped.

use super::Row;
use crate::profile::dump::labels::{Field, device_tag, row_at_start};
use crate::profile::dump::line_break::{
    LineBreak, has_prefix, is_extension, is_query_name, lists_only_extensions,
};
use crate::profile::dump::lines::DumpLine;
use crate::profile::property::Shape;

/// Narrower than any console.
const NARROWEST: usize = 40;

/// Joins the lines that were broken at a fixed column, in the middle of words.
pub fn undo_hard_wrap(lines: Vec<DumpLine>) -> Vec<DumpLine> {
    let Some(width) = widest_row(&lines) else {
        return lines;
    };
    let full_lines = lines.iter().filter(|line| line.width == width).count();
    let splits_a_name = |[line, next]: &[DumpLine; 2]| {
        line.width == width
            && match LineBreak::between(line, next) {
                LineBreak::WithinName => true,
                LineBreak::Unsure => full_lines > 1,
                LineBreak::BetweenNames | LineBreak::Other => false,
            }
    };
    // A list that runs on past the widest row shows that the rows have lost some of their width.
    let is_wider = |[line, next]: &[DumpLine; 2]| {
        line.width > width && LineBreak::between(line, next) == LineBreak::WithinName
    };
    if !lines.array_windows().any(splits_a_name) || lines.array_windows().any(is_wider) {
        return lines;
    }
    let mut joined: Vec<DumpLine> = Vec::new();
    let mut was_full = false;
    for line in lines {
        let is_full = line.width == width;
        match joined.last_mut() {
            Some(start) if was_full && !is_row(&line) && device_tag(&line.text).is_none() => {
                if start.ends_with_space
                    || line.starts_with_space
                    || LineBreak::between(start, &line) == LineBreak::BetweenNames
                {
                    start.text.push(' ');
                }
                start.text += &line.text;
                (start.width, start.ends_with_space, start.is_open) =
                    (line.width, line.ends_with_space, line.is_open);
            }
            _ => joined.push(line),
        }
        was_full = is_full;
    }
    joined
}

/// What is left of wrapping after [`undo_hard_wrap`].
#[derive(Clone, Copy)]
pub enum Wrap {
    None,
    /// At about this column.
    BetweenWords(usize),
    /// Within words, at about this column, and then rows lost spaces, as they do on a web page.
    Ragged(usize),
}

impl Wrap {
    pub fn of(lines: &[DumpLine]) -> Self {
        let split = lines.array_windows();
        let split =
            split.filter(|[line, next]| LineBreak::between(line, next) == LineBreak::WithinName);
        if let Some(width) = split.map(|[line, _]| line.width).max() {
            return Self::Ragged(width);
        }
        let is_only_extensions = |line: &DumpLine| line.text.split_whitespace().all(is_extension);
        let width = widest_row(lines).filter(|_| lines.iter().any(is_only_extensions));
        width.map_or(Self::None, Self::BetweenWords)
    }
}

fn is_row(line: &DumpLine) -> bool {
    row_at_start(&line.text, &[]).is_some()
}

fn widest_row(lines: &[DumpLine]) -> Option<usize> {
    let widths = lines.iter().filter(|it| is_row(it)).map(|it| it.width);
    widths.max().filter(|&width| width >= NARROWEST)
}

/// Adds an unlabelled line to the row before it, if it is a part of that row's value.
pub fn extend(row: &mut Row, previous: &DumpLine, line: &DumpLine, wrap: Wrap) -> bool {
    if row.field.lists_extensions() {
        return extend_extensions(row, previous, line, wrap);
    }
    let text = &line.text;
    let first_word = text.split(' ').next().unwrap_or_default();
    // An unknown row of `clinfo --raw` begins with a tag, or else with a query's name.
    let awaits_constant = row.tag.is_some() || row.value.is_empty() || row.value.ends_with(',');
    let is_unknown_row =
        device_tag(text).is_some() || is_query_name(first_word) && !awaits_constant;
    let did_not_fit = match wrap {
        Wrap::None | Wrap::Ragged(_) => false,
        // The widest row falls short of the true width by the spaces that a wrap drops.
        Wrap::BetweenWords(width) => {
            row.value.is_empty() || previous.width + first_word.len() + 2 >= width
        }
    };
    let continues = match (row.field, row.field.property().map(|it| it.shape)) {
        _ if is_unknown_row => false,
        (Field::PlatformNames, _) => text.starts_with('[') || text.ends_with(']'),
        _ if matches!(wrap, Wrap::Ragged(_)) => {
            row.may_go_on = !line.follows_gap;
            false
        }
        (_, Some(Shape::Names | Shape::NamedVersions | Shape::Flags(..) | Shape::Partitions))
            if row.value.ends_with(',') =>
        {
            true
        }
        (_, Some(Shape::NamedVersions)) => text.split_whitespace().all(is_of_versioned_name),
        _ => did_not_fit && !text.contains("   "),
    };
    if continues {
        row.value.extend([" ", text]);
    }
    continues
}

/// The names show where they begin, so this list can be put together however it was wrapped.
fn extend_extensions(row: &mut Row, previous: &DumpLine, line: &DumpLine, wrap: Wrap) -> bool {
    let between = match LineBreak::between(previous, line) {
        LineBreak::WithinName => "",
        LineBreak::Unsure if matches!(wrap, Wrap::Ragged(width) if previous.width + 1 >= width) => {
            ""
        }
        LineBreak::Unsure => {
            row.may_go_on = true;
            return false;
        }
        _ if row.value.ends_with(',') && !line.follows_gap => " ",
        _ if lists_only_extensions(&line.text) => " ",
        _ => return false,
    };
    row.value.extend([between, &line.text]);
    true
}

/// Any word of an entry such as `OpenCL C   0x402000 (1.2.0)`.
fn is_of_versioned_name(word: &str) -> bool {
    let known = ["0", "OpenCL", "C"];
    known.iter().any(|it| it.eq_ignore_ascii_case(word))
        || has_prefix(word, "0x")
        || has_prefix(word, "SPIR")
        || word.contains(":0")
        || word.trim_end_matches('.').contains(['_', '.'])
}
