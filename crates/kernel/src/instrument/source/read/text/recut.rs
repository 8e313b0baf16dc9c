//! Makes a new text from parts of an old one. Each token keeps its line, and messages still quote
//! what the user wrote.

use super::Text;
use crate::syntax::lexer::{Lexer, nesting};
use std::ops::Range;

#[derive(Clone)]
pub enum Part {
    Kept(Range<usize>),
    Added {
        code: String,
        /// What a quote shows for it.
        written: String,
    },
}

/// These parts go in place of a range, which may be empty.
pub type Cut = (Range<usize>, Vec<Part>);

impl Part {
    pub fn added(code: impl Into<String>) -> Self {
        Self::Added {
            code: code.into(),
            written: String::new(),
        }
    }

    /// Insertions at one place stay in their order. A cut within another is dropped.
    pub fn all(range: &Range<usize>, mut cuts: Vec<Cut>) -> Vec<Self> {
        cuts.sort_by_key(|it| (it.0.start, !it.0.is_empty()));
        let (mut parts, mut copied) = (Vec::new(), range.start);
        for (cut, new) in cuts {
            if copied <= cut.start && cut.end <= range.end {
                parts.push(Self::Kept(copied..cut.start));
                parts.extend(new);
                copied = cut.end;
            }
        }
        parts.push(Self::Kept(copied..range.end));
        parts
    }
}

impl Text {
    /// Code that a quote shows as the range that it replaces.
    pub fn replacement(&self, range: Range<usize>, code: impl Into<String>) -> Cut {
        let pieces = self.index(range.start)..self.index(range.end);
        let (code, written) = (code.into(), pieces.map(|it| self.written(it)).collect());
        (range, vec![Part::Added { code, written }])
    }

    pub fn is_added(&self, offset: usize) -> bool {
        let piece = self.pieces.get(self.index(offset));
        piece.is_some_and(|it| it.written.as_deref() == Some(""))
    }

    pub fn recut(&self, cuts: Vec<Cut>) -> Self {
        let mut new = Self::after(self.prelude.clone());
        new.files.clone_from(&self.files);
        let (mut depth, mut place) = (0, (0, 1));
        let mut push = |gap: &str, [code, parsed, written]: [&str; 3], place, is_hint| {
            new.code += gap;
            new.for_clang += gap;
            let piece = new.push(code, parsed, depth, place);
            (piece.written, piece.is_hint) = (Some(written.into()), is_hint);
            depth += nesting(code);
        };
        let mut end = 0;
        for part in Part::all(&(0..self.code.len()), cuts) {
            match part {
                Part::Kept(range) => {
                    for index in self.index(range.start)..self.index(range.end) {
                        let piece = &self.pieces[index];
                        let gap = self.code.get(end..piece.range.start);
                        let gap = gap.filter(|it| matches!(*it, "" | "\n")).unwrap_or(" ");
                        let parsed = &self.for_clang[piece.for_clang.clone()];
                        (place, end) = ((piece.file, piece.line), piece.range.end);
                        let texts = [self.at(&piece.range), parsed, self.written(index)];
                        push(gap, texts, place, piece.is_hint);
                    }
                    // What is added before the first token of a line belongs to that line.
                    let next = self.pieces.get(self.index(range.end));
                    place = next.map_or(place, |it| (it.file, it.line));
                }
                Part::Added { code, mut written } => {
                    end = usize::MAX;
                    let mut previous = None;
                    for token in Lexer::new(&code) {
                        let gap = if previous == Some(token.offset) {
                            ""
                        } else {
                            " "
                        };
                        let written = std::mem::take(&mut written);
                        push(gap, [token.text, token.text, &written], place, false);
                        previous = Some(token.end());
                    }
                }
            }
        }
        new
    }
}
