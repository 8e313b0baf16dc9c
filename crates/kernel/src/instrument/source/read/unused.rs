//! Finds the functions that no kernel can call. Libraries of headers have thousands, and clang's
//! tree of them would be far larger than that of the rest.

use crate::syntax::lexer::{Token, is_word, without_attributes};
use crate::syntax::markers::Reader;
use itertools::Itertools;
use std::collections::HashMap;
use std::ops::Range;

/// Their bodies in the preprocessed text of a whole program, in order.
pub fn bodies(text: &str) -> Vec<Range<usize>> {
    let mut reader = Reader::new(text);
    let tokens: Vec<_> = std::iter::from_fn(|| Some(reader.next()?.1)).collect();
    let mut unused: HashMap<&str, Vec<&[Token]>> = HashMap::new();
    let mut used = Vec::new();
    let (mut start, mut brace, mut depth) = (0, 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        match (token.text, depth) {
            ("{", 0) => (brace, depth) = (index, 1),
            ("{", _) => depth += 1,
            ("}", 2..) => depth -= 1,
            ("}", 1) => {
                depth = 0;
                let (head, body) = (&tokens[start..brace], &tokens[brace..=index]);
                match helper_name(head) {
                    Some(name) => unused.entry(name).or_default().push(body),
                    None => used.push(&tokens[start..=index]),
                }
                start = index + 1;
            }
            (";", 0) => {
                // A definition need not repeat the `kernel` of its prototype.
                used.extend(Some(&tokens[start..index]).filter(|it| it.iter().any(is_kernel)));
                start = index + 1;
            }
            _ => {}
        }
    }
    while let Some(tokens) = used.pop() {
        let called = tokens.iter().filter_map(|it| unused.remove(it.text));
        used.extend(called.flatten());
    }
    let bodies = unused.into_values().flatten();
    let ranges = bodies.map(|it| it[0].offset..it[it.len() - 1].offset + 1);
    ranges.sorted_by_key(|body| body.start).collect()
}

fn is_kernel(token: &Token) -> bool {
    ["kernel", "__kernel", "kernel_exec", "__kernel_exec"].contains(&token.text)
}

/// None unless this is plainly the head of a function other than a kernel.
fn helper_name<'a>(head: &[Token<'a>]) -> Option<&'a str> {
    let head = without_attributes(head);
    let open = head.iter().position(|it| it.text == "(")?;
    let is_plain = |it: &Token| !is_kernel(it) && (is_word(it.text) || it.text == "*");
    let is_only_group = head.iter().position(|it| it.text == ")") == Some(head.len() - 1);
    let name = head[..open].last()?.text;
    (head[..open].iter().all(is_plain) && is_only_group).then_some(name)
}
