//! Tokens and brackets of LLVM IR.

type Piece<'a, 't> = &'a [&'t str];

/// Words, names with their sigils and quotes, and single marks. A comment ends the line.
pub fn tokens(line: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || "%@!#._$-+\"".contains(c);
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    while let Some(first) = rest.chars().next().filter(|first| *first != ';') {
        let mut quoted = false;
        let end = rest.find(|c| {
            quoted ^= c == '"';
            !quoted && !is_word(c)
        });
        let (token, after) = rest.split_at(end.unwrap_or(rest.len()).max(first.len_utf8()));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}

/// The word after `key`, such as the `!7` of `!dbg !7`.
pub fn after<'a>(words: &[&'a str], key: &str) -> Option<&'a str> {
    words.iter().skip_while(|it| **it != key).nth(1).copied()
}

pub fn global_name(token: &str) -> String {
    token.trim_start_matches('@').trim_matches('"').to_owned()
}

fn nesting(token: &str) -> i32 {
    match token {
        "(" | "[" | "{" | "<" => 1,
        ")" | "]" | "}" | ">" => -1,
        _ => 0,
    }
}

/// What is inside the bracket that the tokens begin with, and what follows it.
pub fn bracketed<'a, 't>(tokens: &'a [&'t str]) -> Option<(&'a [&'t str], &'a [&'t str])> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += nesting(token);
        depth <= 0
    })?;
    Some((tokens.get(1..close)?, &tokens[close + 1..]))
}

/// Splits at the commas outside brackets.
pub fn pieces<'a, 't>(tokens: &'a [&'t str]) -> Vec<&'a [&'t str]> {
    let mut depth = 0;
    let pieces = tokens.split(|token| {
        depth += nesting(token);
        depth == 0 && *token == ","
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

/// The name of the function that is defined or called, what precedes it, and its arguments.
pub fn call<'a, 't>(tokens: &'a [&'t str]) -> Option<(String, Piece<'a, 't>, Vec<Piece<'a, 't>>)> {
    let mut depth = 0;
    let at = tokens.iter().position(|token| {
        depth += nesting(token);
        depth == 0 && token.starts_with('@')
    })?;
    let (arguments, _) = bracketed(&tokens[at + 1..])?;
    Some((global_name(tokens[at]), &tokens[..at], pieces(arguments)))
}
