//! Splits a program's build options into words.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// Only double quotes keep a word whole, as on PoCL. Options that a driver has refused are
    /// explained by this.
    Strict,
    /// So do a backslash, and apostrophes around an option's value. Elsewhere an apostrophe is
    /// likely part of a path or a character constant. Options that a driver has accepted are read
    /// by this.
    Lenient,
}

#[derive(Default)]
pub struct OptionWord {
    /// Where it stands in the options, with its quotes.
    pub range: Range<usize>,
    /// Without its quotes.
    pub bytes: Vec<u8>,
    /// Whether it has a quote or a backslash, which drivers read in different ways.
    pub quoted: bool,
}

/// Splits at blanks outside quotes.
pub fn split(options: &[u8], quoting: Quoting) -> Vec<OptionWord> {
    let is_lenient = quoting == Quoting::Lenient;
    let text = options.split(|byte| *byte == 0).next().unwrap_or_default();
    let (mut words, mut word, mut open) = (Vec::new(), OptionWord::default(), None);
    let mut bytes = text.iter().copied().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        word.quoted |= b"\"'\\".contains(&byte);
        match byte {
            _ if open == Some(byte) => open = None,
            b'\\' if is_lenient => {
                let escaped = bytes.next_if(|(_, next)| b"\" ".contains(next));
                word.bytes.push(escaped.map_or(byte, |(_, next)| next));
            }
            _ if open.is_some() => word.bytes.push(byte),
            b'"' => open = Some(byte),
            b'\'' if is_lenient && matches!(&word.bytes[..], b"" | b"-I" | b"-D") => {
                open = Some(byte);
            }
            _ if byte.is_ascii_whitespace() => {
                word.range.end = at;
                words.push(std::mem::take(&mut word));
                word.range.start = at + 1;
            }
            _ => word.bytes.push(byte),
        }
    }
    word.range.end = text.len();
    words.push(word);
    words.retain(|word| !word.range.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lenient_quoting_knows_apostrophes_and_backslashes() {
        let text = r#"-I"a b"  -I'c d' e\ f"#;
        let words = |quoting| {
            let words = split(text.as_bytes(), quoting).into_iter();
            words.map(|word| &text[word.range]).collect::<Vec<_>>()
        };
        let strict = [r#"-I"a b""#, "-I'c", "d'", r"e\", "f"];
        assert_eq!(words(Quoting::Strict), strict);
        assert_eq!(words(Quoting::Lenient), [r#"-I"a b""#, "-I'c d'", r"e\ f"]);
    }
}
