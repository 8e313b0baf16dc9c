//! Cuts preprocessed source into its file-scope declarations, leaving out function bodies.
//!
//! In C++ only the bodies of kernels are left out, since any other may have a part in a type.

use crate::syntax::lexer::{Token, is_built_in, is_word, nesting, spell, without_attributes};
use crate::syntax::markers::{File, Reader};
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct FileScope<'a> {
    pub files: Vec<File>,
    /// Types, variables and layout pragmas, in order.
    pub declarations: Vec<Declaration<'a>>,
    pub kernels: Vec<KernelHead<'a>>,
    /// The macros of clang, its header and its command line.
    pub predefined: HashSet<&'a str>,
    /// Whether the text ended between declarations.
    pub balanced: bool,
    declaring: HashMap<&'a str, Vec<usize>>,
    kernel_names: HashSet<&'a str>,
    is_cpp: bool,
    /// What has opened each namespace or `extern "C"` that is still open.
    namespaces: Vec<String>,
}

/// Lines of one file, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lines {
    pub file: usize,
    pub first: u32,
    pub last: u32,
}

pub struct Declaration<'a> {
    /// Their lines are those of the files that they came from.
    pub tokens: Vec<Token<'a>>,
    /// None if it begins and ends in different files.
    pub span: Option<Lines>,
}

pub struct KernelHead<'a> {
    pub name: Token<'a>,
    /// What stands between its parentheses.
    pub parameters: Vec<Token<'a>>,
    /// What opens each namespace around it.
    pub namespaces: Vec<String>,
    /// From its first token to the brace that opens its body.
    pub span: Option<Lines>,
}

impl Declaration<'_> {
    pub fn is_pragma(&self) -> bool {
        self.tokens.first().is_some_and(|first| first.text == "#")
    }
}

impl<'a> FileScope<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut unit = Self::default();
        let mut reader = Reader::new(text);
        unit.balanced = loop {
            let Some(first) = reader.next() else {
                break unit.namespaces.is_empty();
            };
            unit.is_cpp = reader.predefined.contains("__cplusplus");
            for tokens in reader.pragmas.drain(..) {
                unit.declarations.push(Declaration { tokens, span: None });
            }
            let is_whole = match unit.is_cpp {
                true => unit.read_cpp(&mut reader, first).is_some(),
                false => unit.read_declaration(&mut reader, first),
            };
            if !is_whole {
                break false;
            }
        };
        (unit.files, unit.predefined) = (reader.files, reader.predefined);
        unit
    }

    /// The declarations that these tokens need, directly or through others.
    pub fn needed_by(&self, tokens: &[Token<'a>]) -> BTreeSet<usize> {
        if self.is_cpp {
            return (0..self.declarations.len()).collect();
        }
        let mut needed = BTreeSet::new();
        let mut pending = vec![tokens];
        while let Some(tokens) = pending.pop() {
            let declaring = tokens.iter().flat_map(|it| self.declaring.get(it.text));
            for &index in declaring.flatten() {
                if needed.insert(index) {
                    pending.push(&self.declarations[index].tokens);
                }
            }
        }
        needed
    }

    /// False if the text ends within it, or closes a bracket that is not open.
    fn read_declaration(&mut self, reader: &mut Reader<'a>, first: (usize, Token<'a>)) -> bool {
        let (mut file, mut token) = first;
        let (first_file, first) = (file, token.line);
        let span_to = |file, last| (file == first_file).then_some(Lines { file, first, last });
        let mut tokens = Vec::new();
        let (mut depth, mut piece) = (0_usize, 0);
        loop {
            match token.text {
                "{" if depth == 0 => {
                    let head = without_attributes(&tokens[piece..]);
                    if head.last().is_some_and(|last| last.text == ")")
                        && head.iter().all(|token| token.text != "=")
                    {
                        self.add_function(&tokens, Some(span_to(file, token.line)));
                        return reader.skip_body();
                    }
                    if head.last().is_some_and(|last| last.text == "=") {
                        // A table can be huge. Without it, its size is an error and not wrong.
                        tokens.pop();
                        let Some(next) = reader.skip_body().then(|| reader.next()).flatten() else {
                            return false;
                        };
                        (file, token) = next;
                        piece = tokens.len();
                        continue;
                    }
                    (depth, piece) = (1, tokens.len());
                }
                "{" | "(" | "[" => depth += 1,
                "}" | ")" | "]" if depth == 0 => return false,
                "}" | ")" | "]" => depth -= 1,
                ";" if depth == 0 => {
                    tokens.push(token);
                    self.add_declaration(tokens, span_to(file, token.line));
                    return true;
                }
                _ => {}
            }
            tokens.push(token);
            let Some(next) = reader.next() else {
                return false;
            };
            (file, token) = next;
        }
    }

    /// Reads up to a semicolon, or to a brace that closes a body or opens or closes a namespace. That
    /// may be only part of a declaration, which does no harm where all are needed.
    fn read_cpp(&mut self, reader: &mut Reader<'a>, first: (usize, Token<'a>)) -> Option<()> {
        let (mut file, mut token) = first;
        let (first_file, first) = (file, token.line);
        let span_to = |file, last| (file == first_file).then_some(Lines { file, first, last });
        let (mut tokens, mut depth) = (Vec::new(), 0);
        loop {
            let is_last = match (token.text, depth) {
                ("{", 0) if opens_namespace(&tokens) => {
                    self.namespaces.push(spell(&tokens) + " { ");
                    true
                }
                ("{", 0) => {
                    let known = self.kernels.len();
                    self.add_function(&tokens, Some(span_to(file, token.line)));
                    if self.kernels.len() > known {
                        return reader.skip_body().then_some(());
                    }
                    depth += 1;
                    false
                }
                ("}", 0) => self.namespaces.pop().map(|_| true)?,
                (";", 0) => true,
                (text, _) => {
                    depth += nesting(text);
                    text == "}" && depth == 0
                }
            };
            tokens.push(token);
            if is_last {
                let span = span_to(file, token.line);
                self.declarations.push(Declaration { tokens, span });
                return Some(());
            }
            (file, token) = reader.next()?;
        }
    }

    fn add_declaration(&mut self, tokens: Vec<Token<'a>>, span: Option<Lines>) {
        if has_kernel_keyword(&tokens) {
            return self.add_function(&tokens, None);
        }
        for name in declared_names(&without_attributes(&tokens)) {
            let declaring = self.declaring.entry(name).or_default();
            declaring.push(self.declarations.len());
        }
        self.declarations.push(Declaration { tokens, span });
    }

    /// `definition` is None for a prototype, whose `kernel` the definition need not repeat.
    fn add_function(&mut self, head: &[Token<'a>], definition: Option<Option<Lines>>) {
        let plain = without_attributes(head);
        let Some(close) = plain.iter().rposition(|token| token.text == ")") else {
            return;
        };
        let mut depth = 0;
        let open = plain[..=close].iter().rposition(|token| {
            depth += i32::from(token.text == ")") - i32::from(token.text == "(");
            depth == 0
        });
        let before = &plain[..open.unwrap_or(0)];
        let (Some(open), Some(&name)) = (open, before.iter().rfind(|t| is_word(t.text))) else {
            return;
        };
        if has_kernel_keyword(before) {
            self.kernel_names.insert(name.text);
        }
        // In C++, a method or an overload may have a kernel's name.
        let is_kernel = !self.is_cpp || has_kernel_keyword(before);
        if let Some(span) =
            definition.filter(|_| is_kernel && self.kernel_names.contains(name.text))
        {
            let inside = plain[open].offset + 1..plain[close].offset;
            let parameters = head.iter().filter(|token| inside.contains(&token.offset));
            self.kernels.push(KernelHead {
                name,
                parameters: parameters.copied().collect(),
                namespaces: self.namespaces.clone(),
                span,
            });
        }
    }
}

fn opens_namespace(head: &[Token]) -> bool {
    let words: Vec<_> = head.iter().map(|it| it.text).collect();
    match words[..] {
        ["extern", linkage] => linkage.starts_with('"'),
        _ => words.contains(&"namespace"),
    }
}

fn has_kernel_keyword(tokens: &[Token]) -> bool {
    (tokens.iter()).any(|it| matches!(it.text, "kernel" | "__kernel"))
}

/// The typedefs, variables, tags and enumerators that a declaration may introduce.
fn declared_names<'a>(tokens: &[Token<'a>]) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    let (mut depth, mut enumerates, mut initializes) = (0, false, false);
    for window in tokens.windows(3) {
        let [before, word, after] = [0, 1, 2].map(|index| window[index].text);
        match before {
            "{" | "[" => depth += 1,
            "}" | "]" => depth -= 1,
            "enum" => enumerates = true,
            "=" | "," if depth == 0 => initializes = before == "=",
            _ => {}
        }
        let declares = match (before, after) {
            ("struct" | "union" | "enum", next) => matches!(next, "{" | ";" | ":"),
            ("{" | ",", "=" | "," | "}") if depth > 0 => enumerates,
            (_, ";" | "," | "[" | "=" | ")") => depth == 0 && !initializes,
            _ => false,
        };
        if declares && is_word(word) && !is_built_in(word) {
            names.insert(word);
        }
    }
    names
}
