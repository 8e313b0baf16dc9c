//! A unit after preprocessing: its tokens, and the line that each came from.

mod recut;

pub use recut::{Cut, Part};

use crate::clang::dump::{Location, Raw};
use crate::clang::preprocess::Preprocessed;
use crate::syntax::lexer::{Token, nesting, spell};
use crate::syntax::markers::{MAIN_FILE, Reader};
use itertools::Itertools;
use std::collections::HashMap;
use std::ops::Range;

const SCALARS: &str = "char uchar short ushort int uint long ulong half float double size_t \
    ptrdiff_t intptr_t uintptr_t";
const MOST_EXPANSIONS: usize = 64;

#[derive(Default)]
pub struct Text {
    /// What the instrumented program is cut from. Every range is a range of this.
    pub code: String,
    /// The same tokens, spelt so that none stands in the arguments of a macro, where clang would
    /// lose track of it.
    pub for_clang: String,
    /// What clang must read before either. The latter begins with it.
    pub prelude: String,
    pieces: Vec<Piece>,
    files: Vec<Option<String>>,
}

/// A token, or a whole pragma.
#[derive(Clone)]
struct Piece {
    range: Range<usize>,
    for_clang: Range<usize>,
    /// The brackets that are open before it.
    depth: i32,
    /// Whether it is a pragma about the loop that follows.
    is_hint: bool,
    file: usize,
    line: u32,
    /// What the source has in its place, with any blank before it. None if that is the token itself.
    written: Option<Box<str>>,
}

impl Text {
    /// A semicolon stands in for each body that is `left_out`.
    pub fn new(preprocessed: &Preprocessed, left_out: &[Range<usize>], prelude: String) -> Self {
        let mut text = Self::after(prelude);
        let mut reader = Reader::new(&preprocessed.text);
        reader.directives = Some(Vec::new());
        let mut macros = HashMap::new();
        let mut reinterpreted = Vec::new();
        let (mut depth, mut end) = (0, 0);
        while let Some((file, token)) = reader.next() {
            let next_body = left_out.get(left_out.partition_point(|it| it.end <= token.offset));
            let body = next_body.filter(|it| it.contains(&token.offset));
            for (is_given, directive) in reader.directives.iter_mut().flat_map(std::mem::take) {
                if let Some((pragma, is_hint)) = follow(directive, is_given, &mut macros)
                    && !(is_hint && body.is_some())
                {
                    let line = format!("\n{pragma}\n");
                    let parsed = if is_hint { " " } else { &line };
                    text.push(&line, parsed, depth, (file, token.line)).is_hint = is_hint;
                }
            }
            if let Some(body) = body {
                if token.offset == body.start {
                    text.push(";", ";", depth, (file, token.line));
                }
                continue;
            }
            if token.offset != end {
                let gap = if token.starts_line { '\n' } else { ' ' };
                text.code.push(gap);
                text.for_clang.push(gap);
            }
            end = token.offset + token.text.len();
            let opens = preprocessed.text[end..].trim_start().starts_with('(');
            let mut parsed = token.text.to_owned();
            if let Some(target) = reinterprets_as(token.text).filter(|_| opens) {
                reinterpreted.push((depth + 1, target));
                parsed = "__builtin_astype(".to_owned();
            } else if let Some((_, target)) =
                reinterpreted.pop_if(|(inside, _)| token.text == ")" && *inside == depth)
            {
                parsed = format!("),{target})");
            }
            text.push(token.text, &parsed, depth, (file, token.line));
            depth += nesting(token.text);
        }
        let names = reader.files.iter().map(|it| preprocessed.name_of(&it.path));
        text.files = names.map(Some).collect();
        text.files[MAIN_FILE] = None;
        text
    }

    fn after(prelude: String) -> Self {
        // `relocate` counts the lines itself.
        let prelude = prelude.replace("#line 1\n", "");
        Self {
            for_clang: prelude.clone(),
            prelude,
            ..Self::default()
        }
    }

    fn push(&mut self, code: &str, parsed: &str, depth: i32, place: (usize, u32)) -> &mut Piece {
        let piece = Piece {
            range: self.code.len()..self.code.len() + code.len(),
            for_clang: self.for_clang.len()..self.for_clang.len() + parsed.len(),
            depth,
            is_hint: false,
            file: place.0,
            line: place.1,
            written: None,
        };
        self.code.push_str(code);
        self.for_clang.push_str(parsed);
        self.pieces.push_mut(piece)
    }

    pub fn at(&self, range: &Range<usize>) -> &str {
        &self.code[range.clone()]
    }

    /// As the source has it, on one line.
    pub fn quote(&self, range: &Range<usize>) -> String {
        let pieces = self.index(range.start)..self.index(range.end);
        let text: String = pieces.map(|it| self.written(it)).collect();
        text.split_whitespace().join(" ")
    }

    fn written(&self, index: usize) -> &str {
        let start = index
            .checked_sub(1)
            .map_or(0, |it| self.pieces[it].range.end);
        let piece = &self.pieces[index];
        (piece.written.as_deref()).unwrap_or(&self.code[start..piece.range.end])
    }

    /// Each with its place.
    pub fn tokens(
        &self,
        range: &Range<usize>,
    ) -> impl DoubleEndedIterator<Item = (&str, Range<usize>)> + use<'_> {
        let pieces = &self.pieces[self.index(range.start)..self.index(range.end)];
        (pieces.iter()).map(|it| (self.at(&it.range), it.range.clone()))
    }

    /// The place of the last such token.
    pub fn find(&self, range: &Range<usize>, token: &str) -> Option<Range<usize>> {
        Some(self.tokens(range).rfind(|it| it.0 == token)?.1)
    }

    /// Empty for a node of clang's tree that is not in this text.
    pub(super) fn range_of(&self, raw: &Raw) -> Range<usize> {
        self.between(&raw.range.begin, &raw.range.end)
    }

    /// Where the name of a declaration begins.
    pub(super) fn name_of(&self, raw: &Raw) -> Option<usize> {
        let range = self.between(&raw.loc, &raw.loc);
        (!range.is_empty()).then_some(range.start)
    }

    fn between(&self, begin: &Location, end: &Location) -> Range<usize> {
        let range = || self.range(begin.token()?.0, end.token()?.1);
        range().unwrap_or_default()
    }

    /// The file, unless it is the program's own source, and the line.
    pub fn place(&self, offset: usize) -> (Option<String>, u32) {
        let piece = self.pieces.get(self.index(offset));
        piece.map_or((None, 1), |it| (self.files[it.file].clone(), it.line))
    }

    /// Clang's messages on [`Self::for_clang`], with the user's lines in place of its own.
    pub(super) fn relocate(&self, diagnostics: &str) -> String {
        let breaks = self.for_clang.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts: Vec<_> = [0].into_iter().chain(breaks).collect();
        let relocate = |message: &str| {
            let (line, rest) = message.strip_prefix("<stdin>:")?.split_once(':')?;
            let (column, rest) = rest.split_once(':')?;
            let start = line_starts.get(line.parse::<usize>().ok()?.checked_sub(1)?)?;
            let offset = start + column.parse::<usize>().ok()?.checked_sub(1)?;
            Some(match self.place(self.range(offset, offset)?.start) {
                (Some(file), line) => format!("line {line} of {file}:{rest}"),
                (None, line) => format!("line {line}:{rest}"),
            })
        };
        let relocated = |message| relocate(message).unwrap_or(message.to_owned());
        diagnostics.lines().map(relocated).join("\n")
    }

    /// What clang means by these two offsets of its own text, the second of which is included.
    fn range(&self, first: usize, last: usize) -> Option<Range<usize>> {
        let index = |offset| {
            let after = self
                .pieces
                .partition_point(|it| it.for_clang.start <= offset);
            after.checked_sub(1)
        };
        let (first, last) = (index(first)?, index(last)?);
        // Clang ends `(float4)(x)` before its last parenthesis.
        let last = self.closing(last.max(first), self.pieces[first].depth);
        Some(self.pieces[first].range.start..self.pieces[last].range.end)
    }

    /// The first piece from this one on that leaves no more than `depth` brackets open.
    fn closing(&self, from: usize, depth: i32) -> usize {
        let after = self.pieces[from + 1..].iter();
        from + after.take_while(|next| next.depth > depth).count()
    }

    /// Where the statement that goes on at this offset ends, with its semicolon.
    pub fn past_semicolon(&self, offset: usize) -> usize {
        let mut rest = self.pieces[self.index(offset)..].iter();
        let semicolon = rest.find(|it| self.at(&it.range) == ";");
        semicolon.map_or(offset, |it| it.range.end)
    }

    /// Where the bracket that opens at this offset has closed, or else where the token there ends.
    pub fn past_group(&self, offset: usize) -> usize {
        let first = self.index(offset);
        let last = (self.pieces.get(first)).map(|it| self.closing(first, it.depth));
        last.map_or(offset, |it| self.pieces[it].range.end)
    }

    /// The token at or after this offset.
    pub fn token(&self, offset: usize) -> &str {
        let piece = self.pieces.get(self.index(offset));
        piece.map_or("", |it| self.at(&it.range))
    }

    /// Where the statement that starts at this offset ends.
    pub(super) fn past_statement(&self, start: usize) -> usize {
        let next = self.past_group(start);
        let past_head = || self.parenthesized(start).end + 1;
        match self.token(start) {
            "{" | ";" | "" => next,
            "for" | "while" | "switch" => self.past_statement(past_head()),
            "if" => match self.past_statement(past_head()) {
                end if self.token(end) == "else" => self.past_statement(self.past_group(end)),
                end => end,
            },
            "do" => self.past_semicolon(self.past_statement(next)),
            pragma if pragma.starts_with('\n') => self.past_statement(next),
            _ => {
                let mut at = next;
                while !matches!(self.token(at), ";" | "") {
                    at = self.past_group(at);
                }
                self.past_group(at)
            }
        }
    }

    /// Where the loop at this offset starts, with its pragmas.
    pub(super) fn before_hints(&self, offset: usize) -> usize {
        let before = self.pieces[..self.index(offset)].iter().rev();
        let first = before.take_while(|it| it.is_hint).last();
        first.map_or(offset, |it| it.range.start)
    }

    /// Where the call starts whose first argument is at this offset.
    pub(super) fn name_of_call(&self, argument: usize) -> usize {
        let name = self.index(argument).saturating_sub(2);
        self.pieces[name].range.start
    }

    /// Where the declaration of the name at this offset starts, with its attributes.
    pub fn start_of_declaration(&self, name: usize) -> usize {
        let before = self.pieces[..self.index(name)].iter().rev();
        let ends_another = |text: &str| matches!(text, ";" | "{" | "}") || text.starts_with('\n');
        let first = before.take_while(|it| !ends_another(self.at(&it.range)));
        first.last().map_or(name, |it| it.range.start)
    }

    /// What stands between the first parenthesis from this offset on and its partner.
    pub fn parenthesized(&self, offset: usize) -> Range<usize> {
        let mut indices = self.index(offset)..self.pieces.len();
        let Some(open) = indices.find(|&it| self.at(&self.pieces[it].range) == "(") else {
            return offset..offset;
        };
        let close = self.closing(open, self.pieces[open].depth);
        self.pieces[open].range.end..self.pieces[close].range.start
    }

    /// The first piece that ends after this offset.
    fn index(&self, offset: usize) -> usize {
        self.pieces.partition_point(|it| it.range.end <= offset)
    }
}

/// The type in a name such as `as_float4`.
fn reinterprets_as(word: &str) -> Option<&str> {
    let target = word.strip_prefix("as_")?;
    let scalar = target.trim_end_matches(|it: char| it.is_ascii_digit());
    SCALARS.split(' ').any(|it| it == scalar).then_some(target)
}

/// Notes a macro, or gives a directive that the instrumented program needs and whether it is about
/// a loop. It `is_given` if it comes from clang or its command line.
fn follow<'a>(
    mut directive: Vec<Token<'a>>,
    is_given: bool,
    macros: &mut HashMap<&'a str, Vec<Token<'a>>>,
) -> Option<(String, bool)> {
    let (kind, name) = (directive[1].text, directive[2].text);
    let is_hint = matches!(name, "unroll" | "nounroll" | "ivdep")
        || name == "clang" && directive.get(3).is_some_and(|it| it.text == "loop");
    match kind {
        "define" => _ = macros.insert(name, directive.split_off(3)),
        "undef" => {
            // The driver's own macros stand for themselves, or are not known at all.
            let body = macros.remove(name);
            let may_be_drivers =
                body.is_none_or(|it| matches!(it[..], [only] if only.text == name));
            return (may_be_drivers && !is_given).then(|| (spell(&directive), false));
        }
        "pragma" if name == "OPENCL" || name == "STDC" => return Some((spell(&directive), false)),
        // The compiler would expand the macros in it, which the instrumented program no longer has.
        "pragma" => {
            for _ in 0..MOST_EXPANSIONS {
                let defined = |at: usize| Some((at, macros.get(directive[at].text)?));
                let Some((at, body)) = (3..directive.len()).find_map(defined) else {
                    return Some((spell(&directive), is_hint));
                };
                if directive.get(at + 1).is_some_and(|next| next.text == "(") {
                    break;
                }
                directive.splice(at..=at, body.iter().copied());
            }
        }
        _ => {}
    }
    None
}
