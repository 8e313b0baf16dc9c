//! The nesting of a demangled C++ name.

const OPENING: [char; 4] = ['<', '(', '[', '{'];
const CLOSING: [char; 4] = ['>', ')', ']', '}'];

/// Each character's place, and how many brackets are open before it.
fn depths(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    text.char_indices().scan(0_usize, |depth, (at, character)| {
        let before = *depth;
        *depth += usize::from(OPENING.contains(&character));
        *depth = depth.saturating_sub(CLOSING.contains(&character).into());
        Some((at, character, before))
    })
}

/// Splits at each separator that no bracket encloses.
pub fn split_outside<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _, depth) in depths(text) {
        if depth == 0 && at >= start && text[at..].starts_with(separator) {
            pieces.push(text[start..at].trim());
            start = at + separator.len();
        }
    }
    pieces.push(text[start..].trim());
    pieces
}

/// The arguments of the first template whose name ends so.
pub fn arguments_of<'a>(name: &'a str, template: &str) -> Option<Vec<&'a str>> {
    let (_, rest) = name.split_once(&format!("{template}<"))?;
    Some(split_outside(split_outside(rest, ">")[0], ","))
}

/// With dots for the template arguments that lie inside more than `kept` pairs of angle brackets.
pub fn emptied_below(text: &str, kept: usize) -> String {
    let (mut shown, mut depth) = (String::new(), 0_usize);
    for character in text.chars() {
        depth = depth.saturating_sub((character == '>').into());
        shown.extend((depth <= kept).then_some(character));
        if character == '<' {
            shown += if depth == kept { "..." } else { "" };
            depth += 1;
        }
    }
    shown
}
