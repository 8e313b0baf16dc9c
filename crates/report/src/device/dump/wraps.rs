//! Values that go on over several lines: lists, and rows that a console or a mail program broke.
//!
//! The list of extensions is the longest row of any dump, so it shows whether lines were wrapped.

use super::lines::Line;
use super::rows::{Field, Row, device_tag, is_row};
use crate::device::property::Shape;

/// Narrower than any console.
const NARROWEST: usize = 40;

/// Joins the lines that were broken at a fixed column, in the middle of words.
pub fn undo_hard_wrap(lines: Vec<Line>) -> Vec<Line> {
    let Some(width) = widest_row(&lines) else {
        return lines;
    };
    let full_lines = lines.iter().filter(|line| line.width == width).count();
    let splits_a_name = |[line, next]: &[Line; 2]| {
        let is_name_char = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        let start = line.text.rsplit(' ').next().unwrap_or_default();
        let (end, others) = next.text.split_once(' ').unwrap_or((&next.text, ""));
        line.width == width
            && !line.ends_with_space
            && !is_extension(end)
            && end.chars().all(is_name_char)
            && is_extension(&format!("{start}{end}"))
            && (others.contains("cl_") || others.is_empty() && full_lines > 1)
    };
    if !lines.array_windows().any(splits_a_name) {
        return lines;
    }
    let mut joined: Vec<Line> = Vec::new();
    let mut was_full = false;
    for line in lines {
        let is_full = line.width == width;
        match joined.last_mut() {
            Some(start) if was_full && !is_row(&line) && device_tag(&line.text).is_none() => {
                if start.ends_with_space || line.starts_with_space {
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

/// About the column at which lines were broken between words, if they were.
pub fn word_wrap_width(lines: &[Line]) -> Option<usize> {
    let is_only_extensions = |line: &Line| line.text.split_whitespace().all(is_extension);
    lines
        .iter()
        .any(is_only_extensions)
        .then(|| widest_row(lines))?
}

fn widest_row(lines: &[Line]) -> Option<usize> {
    let widths = lines
        .iter()
        .filter(|line| is_row(line))
        .map(|line| line.width);
    widths.max().filter(|&width| width >= NARROWEST)
}

/// Adds an unlabelled line to the row before it, if it is a part of that row's value.
pub fn extend(row: &mut Row, previous: &Line, line: &Line, wrap_width: Option<usize>) -> bool {
    let text = &line.text;
    let first_word = text.split(' ').next().unwrap_or_default();
    // An unknown row of `clinfo --raw` begins with a tag, or else with a query's name.
    let awaits_constant = row.tag.is_some() || row.value.is_empty() || row.value.ends_with(',');
    let is_unknown_row =
        device_tag(text).is_some() || is_query_name(first_word) && !awaits_constant;
    // The widest row falls short of the true width by the spaces that a wrap drops.
    let did_not_fit = wrap_width.is_some_and(|width| {
        row.value.is_empty() || previous.width + first_word.len() + 2 >= width
    });
    let continues = match (
        row.field,
        row.field.property().map(|property| property.shape),
    ) {
        _ if is_unknown_row => false,
        (Field::PlatformNames, _) => text.starts_with('[') || text.ends_with(']'),
        (_, Some(Shape::Names | Shape::NamedVersions | Shape::Flags(..) | Shape::Partitions))
            if row.value.ends_with(',') =>
        {
            true
        }
        (field, _) if field.lists_extensions() => text.split_whitespace().all(is_extension),
        (_, Some(Shape::NamedVersions)) => text.split_whitespace().all(is_of_versioned_name),
        _ => did_not_fit && !text.contains("   "),
    };
    if continues {
        row.value.extend([" ", text]);
    }
    continues
}

pub fn has_prefix(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

fn is_query_name(word: &str) -> bool {
    let prefixes = [
        "CL_DEVICE_",
        "CL_DRIVER_",
        "CL_PLATFORM_",
        "CL_KERNEL_",
        "CL_ICDL_",
    ];
    prefixes.iter().any(|prefix| has_prefix(word, prefix))
}

fn is_extension(word: &str) -> bool {
    (has_prefix(word, "cl_") || has_prefix(word, "cles_"))
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !is_query_name(word)
}

/// Any word of an entry such as `OpenCL C   0x402000 (1.2.0)`.
fn is_of_versioned_name(word: &str) -> bool {
    let is_known = ["0", "OpenCL", "C"]
        .iter()
        .any(|known| known.eq_ignore_ascii_case(word));
    is_known
        || has_prefix(word, "0x")
        || has_prefix(word, "SPIR")
        || word.contains(":0")
        || word.trim_end_matches('.').contains(['_', '.'])
}
