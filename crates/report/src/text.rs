//! Users' text, made safe to print.

pub(crate) use clwhy_model::counted;
use itertools::Itertools;
use std::borrow::Cow;

/// Shows as escapes whatever a terminal would obey or hide: control characters (line ends and tabs
/// too, so the result is one line), direction overrides and invisible spaces.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}'
                | '\u{200b}'
                | '\u{200e}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{2069}'
                | '\u{feff}'
        )
}

/// [`plain`] for a line whose tabs are layout.
pub(crate) fn plain_with_tabs(line: &str) -> String {
    line.split('\t').map(plain).join("\t")
}

/// [`plain`] for text that may have several lines.
pub(crate) fn plain_lines(text: &str) -> String {
    let lines = text.trim_end().lines();
    let mut lines = lines.map(|line| plain_with_tabs(line).replace('\t', "    "));
    lines.join("\n")
}

/// At most `limit` characters, with dots for the rest.
pub(crate) fn clipped(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
