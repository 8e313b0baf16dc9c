//! Takes off what forums, mail and logs put around a dump's lines.

pub struct DumpLine {
    pub number: usize,
    /// Without markup at either end; every kind of space is a plain one.
    pub text: String,
    /// In columns, as the line stood, for undoing a wrap.
    pub width: usize,
    pub starts_with_space: bool,
    pub ends_with_space: bool,
    /// A blank line, or one of markup alone, stands before it.
    pub follows_gap: bool,
    /// It stands behind a quote's `>`.
    pub is_quoted: bool,
    /// No line end follows, so the text may be cut off.
    pub is_open: bool,
}

/// Markup with one meaning wherever it stands.
const REPLACED: [(&str, &str); 12] = [
    ("&nbsp;", " "),
    ("&#160;", " "),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&amp;", "&"),
    ("\\_", "_"),
    ("\\[", "["),
    ("\\]", "]"),
    ("\\*", "*"),
    ("\r\n", "\n"),
    ("\r", "\n"),
];

const TAGS: [&str; 7] = ["code", "pre", "quote", "blockquote", "p", "br", "plain"];

pub fn split(text: &str) -> Vec<DumpLine> {
    let mut text = anstream::adapter::strip_str(text).to_string();
    for (markup, meaning) in REPLACED {
        if text.contains(markup) {
            text = text.replace(markup, meaning);
        }
    }
    let margin = margin(&text);
    let mut lines: Vec<DumpLine> = Vec::new();
    for (index, ended) in text.split_inclusive('\n').enumerate() {
        let is_visible = |c: &char| !matches!(c, '\n' | '\u{200B}' | '\u{FEFF}');
        let even = |c: char| if c.is_whitespace() { ' ' } else { c };
        let inside = margin.and_then(|it| after_margin(ended, it));
        let inside = inside.unwrap_or(ended);
        let raw: String = inside.chars().filter(is_visible).map(even).collect();
        let text = undecorated(&raw);
        if !text.is_empty() {
            let advance = |at: usize, c| if c == '\t' { at / 8 * 8 + 8 } else { at + 1 };
            lines.push(DumpLine {
                number: index + 1,
                width: unpadded(ended).chars().filter(is_visible).fold(0, advance),
                starts_with_space: unquoted(&raw).starts_with(' '),
                ends_with_space: raw.ends_with(' '),
                is_quoted: unquoted(&raw).len() < raw.len(),
                follows_gap: lines.last().is_none_or(|last| last.number < index),
                is_open: !ended.ends_with('\n') && raw.trim_end_matches([' ', '|']).ends_with(text),
                text: text.to_owned(),
            });
        }
    }
    lines
}

/// What a log puts before every line, such as a time or a service's name, by one example.
fn margin(text: &str) -> Option<&str> {
    const LANDMARKS: [&str; 6] = [
        "\"version\": ",
        "Number of ",
        "#PLATFORMS",
        "Device Name",
        "Device Type",
        "Max compute units",
    ];
    const LONGEST_MARGIN: usize = 120;
    let lines: Vec<_> = text.lines().collect();
    lines.windows(4).find_map(|lines| {
        let start = LANDMARKS.iter().filter_map(|it| lines[0].find(it)).min()?;
        let margin = lines[0][..start].trim();
        let is_shared = || lines.iter().all(|it| after_margin(it, margin).is_some());
        (start <= LONGEST_MARGIN && !undecorated(margin).is_empty() && is_shared())
            .then_some(margin)
    })
}

/// The rest of a line that begins like `margin`, with any numbers and spacing.
fn after_margin<'a>(mut line: &'a str, margin: &str) -> Option<&'a str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut previous = ' ';
    for c in margin.chars() {
        if c.is_whitespace() || is_digit(c) && is_digit(previous) {
            previous = c;
            continue;
        }
        line = line.trim_start();
        line = match is_digit(c) {
            true => line.strip_prefix(is_digit)?.trim_start_matches(is_digit),
            false => line.strip_prefix(c)?,
        };
        previous = c;
    }
    Some(line)
}

/// A console's copy may fill every line with spaces, whereas a value has two in a row at most.
fn unpadded(line: &str) -> &str {
    let line = line.trim_end_matches('\n');
    &line[..line.len().min(line.trim_end_matches(' ').len() + 2)]
}

/// Without the marks of a mail's quote, and the one space that belongs to them.
fn unquoted(mut text: &str) -> &str {
    while let Some(rest) = text.trim_start().strip_prefix('>') {
        text = rest.strip_prefix(' ').unwrap_or(rest);
    }
    text
}

fn undecorated(mut text: &str) -> &str {
    loop {
        let before = text.len();
        text = text.trim_start_matches([' ', '>', '|', '`']);
        text = text.trim_end_matches([' ', '|', '`', '*']);
        let is_tag_start = |byte| matches!(byte, b'<' | b'[');
        let is_tag_end = |byte| matches!(byte, b'>' | b']');
        if let Some(length) = text.bytes().take(TAG_LIMIT).position(is_tag_end)
            && is_tag(&text[..=length])
        {
            text = &text[length + 1..];
        }
        if let Some(length) = text.bytes().rev().take(TAG_LIMIT).position(is_tag_start)
            && is_tag(&text[text.len() - length - 1..])
        {
            text = &text[..text.len() - length - 1];
        }
        if text.len() == before {
            return text;
        }
    }
}

/// The longest tag looked for, in bytes, which keeps the search short on a long line.
const TAG_LIMIT: usize = 64;

/// `<pre>`, `[/code]`, `<br />` and their like.
fn is_tag(text: &str) -> bool {
    let rest = text.strip_prefix(['<', '[']);
    let inner = rest.and_then(|it| it.strip_suffix(['>', ']']));
    let name = inner.and_then(|inner| inner.split([' ', '/', '=']).find(|word| !word.is_empty()));
    name.is_some_and(|name| TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(name)))
}
