//! What the names on either side of a line end tell of it, whatever the width of the lines.

use super::lines::DumpLine;

/// Longer than any name, and it keeps the search short on a long line.
const LONGEST_NAME: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum LineBreak {
    /// It splits the name of an extension.
    WithinName,
    BetweenNames,
    /// A lone word follows an extension: the end of its name, or a word of the post.
    Unsure,
    Other,
}

impl LineBreak {
    pub fn between(line: &DumpLine, next: &DumpLine) -> Self {
        let start = last_word(&line.text);
        let (end, others) = next.text.split_once(' ').unwrap_or((&next.text, ""));
        // `cl_` also stands within `__opencl_c_fp64`.
        if start.contains("cl_") && is_extension(end.split([':', '"']).next().unwrap_or(end)) {
            return match start.ends_with("open") {
                true => Self::Other,
                false => Self::BetweenNames,
            };
        }
        let is_name_char = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        let may_be_split = !line.ends_with_space
            && !next.starts_with_space
            && !is_extension(end)
            && end.chars().all(is_name_char)
            && is_extension(&format!("{start}{end}"));
        match others {
            _ if !may_be_split => Self::Other,
            "" if end.contains('_') || start.ends_with('_') => Self::WithinName,
            "" if next.follows_gap => Self::Other,
            "" => Self::Unsure,
            _ if lists_only_extensions(others) => Self::WithinName,
            _ => Self::Other,
        }
    }
}

pub fn last_word(text: &str) -> &str {
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_NAME))..];
    tail.rsplit([' ', '"']).next().unwrap_or(tail)
}

/// A wrap may have left only the first letters of the last one.
pub fn lists_only_extensions(text: &str) -> bool {
    let mut words = text.split_whitespace().rev();
    let last = words.next().unwrap_or_default();
    (is_extension(last) || "cles_".starts_with(last)) && words.all(is_extension)
}

pub fn is_extension(word: &str) -> bool {
    let is_name = || word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (has_prefix(word, "cl_") || has_prefix(word, "cles_")) && is_name() && !is_query_name(word)
}

pub fn is_query_name(word: &str) -> bool {
    let prefixes = [
        "CL_DEVICE_",
        "CL_DRIVER_",
        "CL_PLATFORM_",
        "CL_KERNEL_",
        "CL_ICDL_",
    ];
    prefixes.iter().any(|prefix| has_prefix(word, prefix))
}

pub fn has_prefix(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}
