//! Cuts OpenCL C into tokens, finely enough to follow names, brackets and directives.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// A word, a number, a quoted literal, `##` or one other character.
    pub text: &'a str,
    pub offset: usize,
    /// Counted from 1.
    pub line: u32,
    /// Whether it is the first of a logical line, which a backslash or a comment can prolong.
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    starts_line: bool,
}

/// The texts of the tokens.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    Lexer::new(text).map(|token| token.text)
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| !first.is_ascii_digit()) && is_word_byte(token.as_bytes()[0])
}

/// Whether the word is one of C's own for a type, which nothing can declare.
pub fn is_built_in(word: &str) -> bool {
    matches!(
        word,
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned"
    )
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// How a token changes the number of open brackets.
pub fn nesting(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            at: text.len() - text.trim_start_matches('\u{feff}').len(),
            line: 1,
            starts_line: true,
        }
    }

    /// Takes the tokens that remain on the current logical line.
    pub fn rest_of_line(&mut self) -> impl Iterator<Item = Token<'a>> {
        std::iter::from_fn(|| {
            self.skip_blanks();
            if self.starts_line { None } else { self.next() }
        })
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn take_newline(&mut self) -> bool {
        self.at += match self.rest() {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => return false,
        };
        self.line += 1;
        true
    }

    /// Takes a backslash that joins two lines.
    fn take_splice(&mut self) -> bool {
        let [b'\\', after @ ..] = self.rest() else {
            return false;
        };
        let blanks = after.iter().take_while(|it| b" \t".contains(it)).count();
        if !matches!(after.get(blanks), Some(b'\r' | b'\n')) {
            return false;
        }
        self.at += 1 + blanks;
        self.take_newline()
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b'\r' | b'\n', ..] => self.starts_line = self.take_newline(),
                [0..=b' ', ..] => self.at += 1,
                [b'/', b'/', ..] => self.skip_within_line(None),
                [b'/', b'*', ..] => self.skip_comment(),
                [b'\\', ..] if self.take_splice() => {}
                _ => return,
            }
        }
    }

    fn skip_comment(&mut self) {
        self.at += 2;
        while !matches!(self.rest(), [] | [b'*', b'/', ..]) {
            self.at += usize::from(!self.take_newline());
        }
        self.at = self.text.len().min(self.at + 2);
    }

    /// Skips to the end of the logical line, or past the closing quote if that comes first.
    fn skip_within_line(&mut self, quote: Option<u8>) {
        loop {
            match *self.rest() {
                [] | [b'\r' | b'\n', ..] => return,
                [b'\\', ..] if self.take_splice() => {}
                [b'\\', _, ..] if quote.is_some() => self.at += 2,
                [byte, ..] if Some(byte) == quote => return self.at += 1,
                _ => self.at += 1,
            }
        }
    }

    /// C++ may group its digits: `1'000`.
    fn skip_number(&mut self) {
        self.skip_word();
        while matches!(self.rest(), [b'\'', next, ..] if next.is_ascii_hexdigit()) {
            self.at += 1;
            self.skip_word();
        }
    }

    /// A word that a backslash tears across lines is one token, backslash and all.
    fn skip_word(&mut self) {
        loop {
            self.at += self.rest().iter().take_while(|&&b| is_word_byte(b)).count();
            let mut after = self.clone();
            if !after.take_splice() || !after.rest().first().is_some_and(|&b| is_word_byte(b)) {
                return;
            }
            *self = after;
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let (offset, line) = (self.at, self.line);
        match *self.rest() {
            [] => return None,
            [quote @ (b'"' | b'\''), ..] => {
                self.at += 1;
                self.skip_within_line(Some(quote));
            }
            [b'#', b'#', ..] => self.at += 2,
            [b'0'..=b'9', ..] => self.skip_number(),
            [byte, ..] if is_word_byte(byte) => self.skip_word(),
            _ => self.at += 1,
        }
        Some(Token {
            text: &self.text[offset..self.at],
            offset,
            line,
            starts_line: std::mem::take(&mut self.starts_line),
        })
    }
}

/// The tokens without each `__attribute__((...))`.
pub fn without_attributes<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut open = None;
    let outside = tokens.iter().filter(|token| {
        let was_outside = open.is_none();
        open = match (open, token.text) {
            (None, "__attribute__" | "__attribute") => Some(0_usize),
            (Some(depth), "(") => Some(depth + 1),
            (Some(0 | 1), ")") => None,
            (Some(depth), ")") => Some(depth - 1),
            (open, _) => open,
        };
        was_outside && open.is_none()
    });
    outside.copied().collect()
}

/// The text of the tokens on one line, with a space wherever they stood apart.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    let mut end = tokens.first().map_or(0, |first| first.offset);
    for token in tokens {
        if token.offset != end {
            text.push(' ');
        }
        text.push_str(token.text);
        end = token.end();
    }
    text
}

/// The source's tokens, with a blank after each.
pub fn without_comments(source: &str) -> String {
    Lexer::new(source).flat_map(|it| [it.text, " "]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn comments_literals_and_splices_hide_what_is_in_them() {
        let text = "\u{feff}a /* {\r\n */ '}' // b \\\n c\r\"\\\"{\" \\\n d##e";
        let tokens: Vec<_> = Lexer::new(text)
            .map(|token| (token.text, token.line, token.starts_line))
            .collect();
        let expected = [
            ("a", 1, true),
            ("'}'", 2, false),
            ("\"\\\"{\"", 4, true),
            ("d", 5, false),
            ("##", 5, false),
            ("e", 5, false),
        ];
        assert_eq!(tokens, expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_gives_ordered_tokens_on_their_own_lines(text in "[a1é#\"'/*\\\\ \n\0{]{0,60}") {
            let mut end = 0;
            for token in Lexer::new(&text) {
                prop_assert!(token.offset >= end && !token.text.is_empty());
                let line = text[..token.offset].matches('\n').count() + 1;
                prop_assert_eq!(token.line as usize, line);
                end = token.offset + token.text.len();
            }
        }
    }
}
