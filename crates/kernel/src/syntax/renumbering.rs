//! Lets `#line` steer `__LINE__`, while places still count the lines as the program passed them.
//!
//! Each `#line` gets a file name that holds the number of the line after it. Clang repeats that
//! name in its line markers, from which their true numbers follow.

use crate::syntax::lexer::{Lexer, Token, spell};
use crate::syntax::markers::Marker;

const MARK: &str = "\"clwhy-line-";
/// Clang's name for the program's own source.
const MAIN: &str = "\"<stdin>\"";

/// Whether this token after a `#` makes it `#line 7` or its short form, `# 7`.
pub fn is_line_directive(name: &str) -> bool {
    name == "line" || name.starts_with(|first: char| first.is_ascii_digit())
}

/// Replaces each `#line`, given its operands and the number of the line after it. All other lines
/// stay where they are.
fn replace<'a>(source: &'a str, mut with: impl FnMut(&[Token<'a>], u32) -> String) -> String {
    let (mut kept, mut copied) = (String::with_capacity(source.len()), 0);
    let mut lexer = Lexer::new(source);
    while let Some(first) = lexer.next() {
        let line: Vec<_> = lexer.rest_of_line().collect();
        let (operands, last) = match &line[..] {
            [kind, ..] if first.text != "#" || !is_line_directive(kind.text) => continue,
            [kind, .., last] if kind.text == "line" => (&line[1..], last),
            [.., last] => (&line[..], last),
            [] => continue,
        };
        kept.push_str(&source[copied..first.offset]);
        kept.extend((first.line..last.line).map(|_| '\n'));
        kept += &with(operands, last.line + 1);
        copied = last.end();
    }
    kept + &source[copied..]
}

pub fn without_directives(source: &str) -> String {
    replace(source, |_, _| String::new())
}

/// The source for clang to preprocess.
pub fn marked(source: &str) -> String {
    let mut name = MAIN;
    replace(source, |operands, next| {
        let named = operands.iter().position(|it| it.text.starts_with('"'));
        name = named.map_or(name, |at| operands[at].text);
        let number = spell(&operands[..named.unwrap_or(operands.len())]);
        format!("#line {number} {MARK}{next}:{}", &name[1..])
    })
}

/// What clang has made of a marked source, with true line markers and no marks.
pub fn restored(text: String) -> String {
    if !text.contains(MARK) {
        return text;
    }
    let (mut restored, mut latest) = (String::with_capacity(text.len()), (0, 0));
    for line in text.split_inclusive('\n') {
        let tokens: Vec<_> = Lexer::new(line).collect();
        let mark = |token: &Token| Some(token.text.strip_prefix(MARK)?.split_once(':')?.0.len());
        if let Some(marker) = Marker::on_line(line)
            && let Some(digits) = mark(&marker.path)
        {
            let (number, name) = (marker.line, marker.path);
            let first: u32 = name.text[MARK.len()..][..digits].parse().unwrap_or(1);
            if latest.0 != first {
                latest = (first, first.wrapping_sub(number));
            }
            let flags = &line[name.end()..];
            restored += &format!("# {} {MAIN}{flags}", number.wrapping_add(latest.1));
            continue;
        }
        // `__FILE__` brings a mark into the code.
        let mut copied = 0;
        for (token, digits) in tokens.iter().filter_map(|it| Some((it, mark(it)?))) {
            restored += &line[copied..=token.offset];
            copied = token.offset + MARK.len() + digits + 1;
        }
        restored += &line[copied..];
    }
    restored
}
