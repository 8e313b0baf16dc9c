//! Finds an expression in a line of the user's, from the column that debug information has for it.
//!
//! That is the start of a read or a call, and the operator of an assignment or an operation. A macro
//! or an optimizer can leave a column that fits neither, and then the whole line is quoted.

use clwhy_launch::instrumented::{Action, CheckSite};
use std::ops::Range;

const LONGEST: usize = 80;
/// A generated source can be one line.
const LONGEST_LINE: usize = 2000;
/// Those that bind less tightly come first.
const OPERATORS: [&str; 5] = ["=?:,;", "|&^", "<>!", "+-", "*/%"];

pub struct Quote {
    pub text: String,
    /// The pointer or the array of an access.
    pub name: Option<String>,
    pub operands: Vec<String>,
}

/// A word, a number, an operator, or brackets with all that is in them.
#[derive(Clone)]
struct Token {
    range: Range<usize>,
    first: u8,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl Token {
    /// Whether it can be a part of `a.b->c[d](e)`.
    fn is_postfix(&self, line: &str) -> bool {
        is_word(self.first)
            || b"([.".contains(&self.first)
            || matches!(&line[self.range.clone()], "->" | "::")
    }
}

/// Those from `start` up to the bracket that closes there.
fn tokens(line: &str, mut at: usize) -> Vec<Token> {
    let (bytes, mut all) = (line.as_bytes(), Vec::new());
    while let Some(&first) = bytes.get(at).filter(|it| !b")]".contains(it)) {
        let (rest, mut depth) = (&bytes[at..], 0);
        let closes = |byte: &u8| {
            depth += i32::from(b"([".contains(byte)) - i32::from(b")]".contains(byte));
            depth == 0
        };
        let length = match rest {
            [b'/', b'/' | b'*', ..] => break,
            [b'(' | b'[', ..] => rest.iter().position(closes).map_or(rest.len(), |it| it + 1),
            [b'-', b'>', ..]
            | [b':', b':', ..]
            | [
                b'+' | b'-' | b'*' | b'/' | b'%' | b'|' | b'&' | b'^' | b'<' | b'>' | b'!' | b'=',
                b'=',
                ..,
            ] => 2,
            _ => rest.iter().take_while(|it| is_word(**it)).count().max(1),
        };
        if !first.is_ascii_whitespace() {
            all.push(Token {
                range: at..at + length,
                first,
            });
        }
        at += length;
    }
    all
}

/// The tokens within the innermost brackets around a byte, and the position of the one at that byte.
fn around(line: &str, byte: usize) -> Option<(Vec<Token>, usize)> {
    let mut start = 0;
    loop {
        let all = tokens(line, start);
        match all.iter().position(|it| it.range.contains(&byte)) {
            Some(index) if b"([".contains(&all[index].first) && all[index].range.start < byte => {
                start = all[index].range.start + 1
            }
            Some(index) => return Some((all, index)),
            // The line goes on from one that has opened a bracket.
            None => start += line.get(start..byte)?.rfind([')', ']'])? + 1,
        }
    }
}

fn shortened(text: &str) -> String {
    match text.len() > LONGEST {
        true => format!("{}...", &text[..text.floor_char_boundary(LONGEST - 3)]),
        false => text.into(),
    }
}

struct Line<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

impl Line<'_> {
    fn text(&self, tokens: Range<usize>) -> Option<&str> {
        let tokens = self.tokens.get(tokens)?;
        self.text
            .get(tokens.first()?.range.start..tokens.last()?.range.end)
    }

    /// Whether the token goes on with the operand that the one before it is in.
    fn continues(&self, index: usize) -> bool {
        let [before, own] = [index - 1, index].map(|it| &self.tokens[it]);
        let is_keyword = matches!(
            self.text(index - 1..index),
            Some("if" | "for" | "while" | "return" | "else")
        );
        let begins = is_word(own.first) && (is_word(before.first) || b"([".contains(&before.first));
        before.is_postfix(self.text) && own.is_postfix(self.text) && !begins && !is_keyword
    }

    /// The tokens of `*a.b[c]`, from any of them.
    fn operand(&self, index: usize) -> Range<usize> {
        let index =
            index + usize::from(self.tokens[index].first == b'*' && index + 1 < self.tokens.len());
        let start = (1..=index)
            .rev()
            .find(|it| !self.continues(*it))
            .unwrap_or(0);
        let end = (index + 1..self.tokens.len()).find(|it| !self.continues(*it));
        let is_star = start > 0 && self.text(start - 1..start) == Some("*");
        let is_unary = is_star && (start < 2 || !self.tokens[start - 2].is_postfix(self.text));
        start - usize::from(is_unary)..end.unwrap_or(self.tokens.len())
    }

    fn access(&self, index: usize) -> Option<Quote> {
        let assigns = self.text(index..index + 1)?.ends_with('=');
        let tokens = self.operand(if assigns {
            index.checked_sub(1)?
        } else {
            index
        });
        let text = self.text(tokens.clone()).filter(|it| {
            it.starts_with(['*', '(']) || it.starts_with(|it: char| it.is_alphabetic() || it == '_')
        })?;
        let name = text.trim_start_matches('*').split(['[', '-']).next();
        let name =
            name.filter(|it| !it.is_empty() && it.bytes().all(|it| is_word(it) || it == b'.'));
        Some(Quote {
            text: shortened(text),
            name: name.map(Into::into),
            operands: Vec::new(),
        })
    }

    fn operation(&self, index: usize) -> Option<Quote> {
        let level = |index: usize| {
            let token = &self.tokens[index];
            let is_assignment =
                token.range.len() == 2 && self.text.as_bytes()[token.range.end - 1] == b'=';
            let is_end = b"{}".contains(&token.first)
                || is_assignment
                || matches!(self.text(index..index + 1), Some("return" | "else"));
            match token.is_postfix(self.text) {
                _ if is_end => Some(0),
                true => None,
                false => OPERATORS
                    .iter()
                    .position(|it| it.as_bytes().contains(&token.first)),
            }
        };
        let own = level(index)?;
        let start = (0..index)
            .rev()
            .find(|it| level(*it).is_some_and(|it| it < own.max(1)));
        let end = (index + 2..self.tokens.len()).find(|it| level(*it).is_some_and(|it| it <= own));
        let (start, end) = (
            start.map_or(0, |it| it + 1),
            end.unwrap_or(self.tokens.len()),
        );
        let operands = [self.text(start..index)?, self.text(index + 1..end)?];
        Some(Quote {
            text: shortened(self.text(start..end)?),
            name: None,
            operands: operands.map(shortened).into(),
        })
    }

    /// A call, or a cast with its operand.
    fn call(&self, index: usize) -> Option<Quote> {
        let is_cast = self.tokens[index].first == b'(' && index + 1 < self.tokens.len();
        let tokens = self.operand(index + usize::from(is_cast));
        let (text, last) = (
            self.text(index.min(tokens.start)..tokens.end)?,
            &self.tokens[tokens.end - 1],
        );
        let mut operands = Vec::from_iter(
            self.text(index + usize::from(is_cast)..tokens.end)
                .map(shortened),
        );
        if last.first == b'(' {
            let inner = Line {
                tokens: self::tokens(self.text, last.range.start + 1),
                ..*self
            };
            let arguments = inner.tokens.split(|it| it.first == b',');
            let text = |all: &[Token]| {
                Some(shortened(
                    &self.text[all.first()?.range.start..all.last()?.range.end],
                ))
            };
            operands = arguments.filter_map(text).collect();
        }
        self.tokens[index].is_postfix(self.text).then(|| Quote {
            text: shortened(text),
            name: None,
            operands,
        })
    }
}

impl Quote {
    /// `name` is that of the memory which the site accesses. It serves where the column is 0.
    pub fn of(line: &str, column: u32, site: &CheckSite, name: Option<&str>) -> Option<Self> {
        let text = &line[..line.floor_char_boundary(LONGEST_LINE)];
        let found = || {
            let by_name = || text.find(&format!("{}[", name?));
            let (tokens, index) = around(text, (column as usize).checked_sub(1).or_else(by_name)?)?;
            let line = Line { text, tokens };
            match site.action {
                _ if site.built_in.is_some() => line.call(index).or_else(|| line.access(index)),
                // An optimizer may give a read the column of the variable that its value is added to.
                Action::Read | Action::Write | Action::Update => (line.access(index))
                    .filter(|it| !it.text.bytes().all(is_word) || Some(&*it.text) == name),
                Action::Arithmetic | Action::Division | Action::Loop => line.operation(index),
                Action::Barrier | Action::Conversion | Action::Limited => line.call(index),
            }
        };
        let whole = Some(text.trim().trim_end_matches([';', '{', ' '])).filter(|it| !it.is_empty());
        found().or(whole.map(|text| Self {
            text: shortened(text),
            name: None,
            operands: Vec::new(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name_at(column: u32, memory: Option<&str>) -> Option<String> {
        let site = CheckSite {
            place: Default::default(),
            function: String::new(),
            action: Action::Read,
            text: String::new(),
            name: String::new(),
            element: String::new(),
            built_in: None,
            operands: Vec::new(),
        };
        Quote::of("sum += x[i + 1];", column, &site, memory)?.name
    }

    #[test]
    fn a_bare_variable_names_an_access_only_if_it_is_that_memory() {
        assert_eq!(name_at(8, None).as_deref(), Some("x"));
        assert_eq!(name_at(1, None), None);
        assert_eq!(name_at(1, Some("sum")).as_deref(), Some("sum"));
    }
}
