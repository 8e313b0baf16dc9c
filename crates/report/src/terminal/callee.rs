//! Finds what to underline on a line of source.
//!
//! A column is only a hint. Compilers point it at the callee, at either parenthesis, at a macro
//! around the call or at the start of the statement.

use std::ops::Range;

/// The whole word `name` that is nearest to `column`.
pub fn named(line: &str, name: &str, column: Option<u32>) -> Option<Range<usize>> {
    let hint = column.map_or(0, |column| column.saturating_sub(1) as usize);
    line.match_indices(name)
        .map(|(start, _)| start..start + name.len())
        .filter(|span| !span.is_empty())
        .filter(|span| !line[..span.start].ends_with(is_word))
        .filter(|span| !line[span.end..].starts_with(is_word))
        .min_by_key(|span| span.start.abs_diff(hint).min(span.end.abs_diff(hint)))
}

/// The name of what is called at `column`.
pub fn at_column(line: &str, column: u32) -> Option<Range<usize>> {
    let (before, after) = line.split_at_checked(column.checked_sub(1)? as usize)?;
    if after.starts_with('(') {
        return name_at_end(before);
    }
    if after.starts_with(')') {
        return name_at_end(before_opening(before, '(', ')')?);
    }
    let name = after.split(|c| !is_path(c)).next()?.trim_end_matches(':');
    let is_whole = !name.is_empty() && !before.ends_with(is_word);
    let is_called = after[name.len()..]
        .trim_start_matches([' ', ':'])
        .starts_with(['(', '<', '{', '!']);
    (is_whole && is_called).then(|| before.len()..before.len() + name.len())
}

pub fn trimmed(line: &str) -> Range<usize> {
    line.len() - line.trim_start().len()..line.len()
}

fn name_at_end(text: &str) -> Option<Range<usize>> {
    let mut text = text.trim_end();
    if let Some(arguments) = text.strip_suffix('>') {
        text = before_opening(arguments, '<', '>')?;
    }
    let start = text.trim_end_matches(is_path).len();
    (start < text.len()).then_some(start..text.len())
}

/// What stands before the bracket that is still open at the end of `text`.
fn before_opening(text: &str, open: char, close: char) -> Option<&str> {
    let mut depth = 1;
    let opening = text.rfind(|c| {
        depth += i32::from(c == close) - i32::from(c == open);
        depth == 0
    })?;
    Some(&text[..opening])
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_path(c: char) -> bool {
    is_word(c) || c == ':'
}
