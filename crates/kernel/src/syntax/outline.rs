//! The directives of a file as it was written: its conditionals, taken or not, and what they guard.

use crate::syntax::lexer::{Lexer, Token};
use crate::syntax::markers::File;
use crate::syntax::renumbering::is_line_directive;

#[derive(Default)]
pub struct Outline<'a> {
    text: &'a str,
    pub lines: Vec<Line<'a>>,
    pub branches: Vec<Branch>,
    /// Whether it has a `#line`, after which line markers no longer lead back here.
    pub renumbered: bool,
}

/// A logical line that holds a token.
pub struct Line<'a> {
    pub number: u32,
    offset: usize,
    /// The innermost branch around it. A branch's own `#if`, `#elif` or `#else` is within it.
    pub branch: Option<usize>,
    pub role: Role<'a>,
    /// Whether it may be, or make, a `#pragma pack`.
    pub packs: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role<'a> {
    Code,
    /// `#define` or `#undef`.
    Sets(&'a str),
    Include,
    OtherDirective,
}

pub struct Branch {
    /// The index of the line that opens it.
    pub line: usize,
    /// The number of the line that ends it.
    end: u32,
    pub parent: Option<usize>,
    /// The branch before it in the same conditional.
    pub previous: Option<usize>,
    /// If clang is known to have skipped it: the branch that it took instead, in the outermost
    /// conditional where their ways part.
    pub rival: Option<usize>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str, file: &File) -> Self {
        let mut outline = Self {
            text,
            ..Self::default()
        };
        let mut lexer = Lexer::new(text);
        let (mut tokens, mut current) = (Vec::new(), None);
        while let Some(first) = lexer.next() {
            tokens.clear();
            tokens.push(first.text);
            tokens.extend(lexer.rest_of_line().map(|token| token.text));
            let role = match tokens[..] {
                ["#", "define" | "undef", name, ..] => Role::Sets(name),
                ["#", "include" | "include_next" | "import", ..] => Role::Include,
                ["#", name, ..] => {
                    current = outline.follow(name, first.line, current);
                    Role::OtherDirective
                }
                _ => Role::Code,
            };
            let packs = |word: &&str| *word == "pack" || word.starts_with("\"pack");
            outline.lines.push(Line {
                number: first.line,
                offset: first.offset,
                branch: current,
                role,
                packs: tokens.iter().any(packs),
            });
        }
        // A file that is read twice may go a different way each time.
        if file.times_read == 1 {
            outline.find_rivals(&file.live_lines);
        }
        outline
    }

    pub fn tokens(&self, line: usize) -> Vec<&'a str> {
        let mut lexer = Lexer::new(&self.text[self.lines[line].offset..]);
        let first = lexer.next();
        let tokens = first.into_iter().chain(lexer.rest_of_line());
        tokens.map(|token: Token| token.text).collect()
    }

    pub fn is_skipped(&self, line: usize) -> bool {
        let branch = self.lines[line].branch;
        branch.is_some_and(|branch| self.branches[branch].rival.is_some())
    }

    /// Whether the branch is the `#ifndef X` of `#ifndef X`, `#define X`, with X named as headers'
    /// guards are or given no value.
    pub fn is_include_guard(&self, branch: usize) -> bool {
        let line = self.branches[branch].line;
        let (["#", "ifndef", name]
        | ["#", "if", "!", "defined", name]
        | ["#", "if", "!", "defined", "(", name, ")"]) = self.tokens(line)[..]
        else {
            return false;
        };
        let after = |distance: usize| self.lines.get(line + distance);
        let stem = name.trim_end_matches('_').to_ascii_uppercase();
        let endings = ["_H", "_CL", "_CLH", "_HPP", "_INCLUDED"];
        let wraps_file = || {
            line == 0
                && self.tokens(line + 1).len() == 3
                && after(2).is_some_and(|it| it.branch == Some(branch))
                && self.lines.last().map(|it| it.number) == Some(self.branches[branch].end)
        };
        after(1).is_some_and(|next| next.role == Role::Sets(name))
            && (endings.iter().any(|ending| stem.ends_with(ending)) || wraps_file())
    }

    /// Gives the branch that is current after this directive.
    fn follow(&mut self, directive: &str, number: u32, current: Option<usize>) -> Option<usize> {
        let (parent, previous) = match (directive, current) {
            ("if" | "ifdef" | "ifndef", _) => (current, None),
            ("elif" | "elifdef" | "elifndef" | "else" | "endif", Some(ended)) => {
                self.branches[ended].end = number;
                if directive == "endif" {
                    return self.branches[ended].parent;
                }
                (self.branches[ended].parent, current)
            }
            _ => {
                self.renumbered |= is_line_directive(directive);
                return current;
            }
        };
        self.branches.push(Branch {
            line: self.lines.len(),
            end: u32::MAX,
            parent,
            previous,
            rival: None,
        });
        Some(self.branches.len() - 1)
    }

    /// A branch was taken if one of its lines left something in the output.
    fn find_rivals(&mut self, live_lines: &[u32]) {
        let mut taken: Vec<Option<usize>> = vec![None; self.branches.len()];
        let mut heads = Vec::with_capacity(self.branches.len());
        for (index, branch) in self.branches.iter().enumerate() {
            heads.push(branch.previous.map_or(index, |previous| heads[previous]));
            let start = self.lines[branch.line].number;
            let next_live = live_lines.get(live_lines.partition_point(|&line| line <= start));
            if next_live.is_some_and(|&line| start < line && line < branch.end) {
                taken[heads[index]] = Some(index);
            }
        }
        for (index, head) in heads.into_iter().enumerate() {
            let parent = self.branches[index].parent;
            let outer = parent.and_then(|it| self.branches[it].rival);
            self.branches[index].rival = outer.or(taken[head].filter(|&taken| taken != index));
        }
    }
}
