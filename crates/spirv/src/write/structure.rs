//! Rebuilds loops and ifs from jumps.
//!
//! Each block is written once. One with a single way in is written where that way leads. One where
//! ways meet follows the block that dominates it, and one that a loop is left for follows that loop.
//! So every jump goes forward, or to the next round of a loop around it, and the work-items of a
//! group come to their barriers in the order of the text. Most jumps then only lead to what comes next
//! anyway, and are left out.

use super::Writer;
use crate::ir::*;
use crate::refusal::{Refusal, Result};
use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

/// Of branches within branches.
const DEEPEST: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Start(BlockId),
    /// The end of a round of the loop with this header.
    Again(BlockId),
    End,
}

enum Statement {
    Plain(String),
    If(String, [Vec<Statement>; 2]),
    Loop(BlockId, Vec<Statement>),
    Jump(Label),
    Label(Label),
}

impl Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Start(block) => write!(out, "sv_start{block}"),
            Self::Again(block) => write!(out, "sv_again{block}"),
            Self::End => write!(out, "sv_end"),
        }
    }
}

/// The blocks that are not written where a way leads to them.
struct Followers {
    /// By block: those that follow it, and those that follow its loop.
    of_block: Vec<Vec<BlockId>>,
    of_loop: Vec<Vec<BlockId>>,
    all: BTreeSet<BlockId>,
}

impl Writer<'_> {
    pub(super) fn body(&mut self) -> Result<String> {
        let count = self.kernel.blocks.len();
        let mut followers = Followers {
            of_block: vec![Vec::new(); count],
            of_loop: vec![Vec::new(); count],
            all: BTreeSet::new(),
        };
        for &block in &self.graph.order[1..] {
            let dominator = self.loops.dominator[block];
            match self.loops.left(dominator, block) {
                Some(header) => followers.of_loop[header].push(block),
                None if self.graph.entries(block).count() > 1 => {
                    followers.of_block[dominator].push(block)
                }
                None => continue,
            }
            followers.all.insert(block);
        }
        let mut statements = Vec::new();
        self.tree(0, &followers, 0, &mut statements)?;
        let mut printer = Printer::default();
        Ok(printer.list(statements, vec![Label::End], None))
    }

    /// A block and all that it dominates.
    fn tree(
        &mut self,
        block: BlockId,
        followers: &Followers,
        depth: usize,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        if depth > DEEPEST {
            return Err(Refusal::TooLarge("the limit of 1000 nested branches"));
        }
        let is_header = self.loops.innermost[block] == Some(block);
        let mut body = Vec::new();
        let inner = if is_header { &mut body } else { &mut *out };
        for &value in &self.kernel.blocks[block].body {
            inner.extend(self.statement(value)?.map(Statement::Plain));
        }
        match self.kernel.blocks[block].exit {
            Exit::Return => inner.push(Statement::Jump(Label::End)),
            Exit::Jump(next) => self.way([block, next], followers, depth, inner)?,
            Exit::Branch(condition, targets) => {
                let condition =
                    self.mark(&self.kernel.blocks[block].place) + &self.value(condition);
                let mut ways = [Vec::new(), Vec::new()];
                for (next, way) in targets.into_iter().zip(&mut ways) {
                    self.way([block, next], followers, depth + 1, way)?;
                }
                inner.push(Statement::If(condition, ways));
            }
        }
        self.follow(&followers.of_block[block], followers, depth, inner)?;
        out.extend(is_header.then_some(Statement::Loop(block, body)));
        self.follow(&followers.of_loop[block], followers, depth, out)
    }

    fn follow(
        &mut self,
        blocks: &[BlockId],
        followers: &Followers,
        depth: usize,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        for &block in blocks {
            out.push(Statement::Label(Label::Start(block)));
            self.tree(block, followers, depth, out)?;
        }
        Ok(())
    }

    fn way(
        &mut self,
        [from, to]: [BlockId; 2],
        followers: &Followers,
        depth: usize,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        out.extend(self.arrive(from, to).into_iter().map(Statement::Plain));
        match (self.graph.goes_back(from, to), followers.all.contains(&to)) {
            (true, _) => out.push(Statement::Jump(Label::Again(to))),
            (_, true) => out.push(Statement::Jump(Label::Start(to))),
            _ => self.tree(to, followers, depth, out)?,
        }
        Ok(())
    }
}

#[derive(Default)]
struct Printer {
    /// The labels that a `goto` leads to.
    wanted: BTreeSet<Label>,
    /// Those after which the kernel ends.
    last: BTreeSet<Label>,
}

/// The innermost loop: its header, and the labels that directly follow it.
type Around<'a> = Option<(BlockId, &'a [Label])>;

enum Printed {
    Text(String),
    /// It is only needed if something before it goes there.
    Label(Label),
}

impl Printer {
    /// `next` are the labels that directly follow the list. It is gone through from its end.
    fn list(&mut self, statements: Vec<Statement>, mut next: Vec<Label>, around: Around) -> String {
        let mut parts = Vec::new();
        for statement in statements.into_iter().rev() {
            let (text, start) = match statement {
                Statement::Label(label) => {
                    self.last
                        .extend(next.contains(&Label::End).then_some(label));
                    next.push(label);
                    parts.push(Printed::Label(label));
                    continue;
                }
                Statement::Jump(label) if next.contains(&label) => continue,
                Statement::Jump(label) => (self.jump(label, around), Some(label)),
                Statement::Plain(text) => (text, None),
                Statement::If(condition, ways) => {
                    let [then, other] = ways.map(|it| self.list(it, next.clone(), around));
                    (branch(&condition, &then, &other), None)
                }
                Statement::Loop(header, body) => (self.repeat(header, body, &next), None),
            };
            next = Vec::from_iter(start);
            parts.push(Printed::Text(text));
        }
        let mut all = String::new();
        for part in parts.into_iter().rev() {
            _ = match part {
                Printed::Text(text) => writeln!(all, "{text}"),
                Printed::Label(label) if self.wanted.contains(&label) => writeln!(all, "{label}:;"),
                Printed::Label(_) => Ok(()),
            };
        }
        all
    }

    fn jump(&mut self, label: Label, around: Around) -> String {
        match around {
            Some((header, _)) if label == Label::Again(header) => "continue;".into(),
            Some((_, after)) if after.contains(&label) => "break;".into(),
            _ if label == Label::End || self.last.contains(&label) => "return;".into(),
            _ => {
                self.wanted.insert(label);
                format!("goto {label};")
            }
        }
    }

    /// A loop that begins with its test has that as its condition, which proofs can count by.
    fn repeat(&mut self, header: BlockId, mut body: Vec<Statement>, after: &[Label]) -> String {
        let leaves =
            |way: &Vec<Statement>| matches!(way[..], [Statement::Jump(it)] if after.contains(&it));
        let mut head = "for (;;)".to_owned();
        if let Some(Statement::If(condition, ways)) = body.first_mut()
            && let Some(leaving) = ways.iter().position(leaves)
        {
            head = format!("while ({}{condition})", if leaving == 0 { "!" } else { "" });
            let staying = std::mem::take(&mut ways[1 - leaving]);
            body.splice(..1, staying);
        }
        body.push(Statement::Label(Label::Again(header)));
        format!(
            "{head} {{\n{}}}",
            self.list(body, Vec::new(), Some((header, after)))
        )
    }
}

/// A way that ends in a jump needs no `else` after it, which keeps a chain of tests flat.
fn branch(condition: &str, then: &str, other: &str) -> String {
    let jumps = |way: &str| {
        let last = way.lines().last().unwrap_or_default();
        matches!(last, "continue;" | "break;" | "return;") || last.starts_with("goto ")
    };
    match (then, other) {
        (_, "") => format!("if ({condition}) {{\n{then}}}"),
        ("", _) => format!("if (!{condition}) {{\n{other}}}"),
        _ if jumps(then) => format!("if ({condition}) {{\n{then}}}\n{}", other.trim_end()),
        _ if jumps(other) => format!("if (!{condition}) {{\n{other}}}\n{}", then.trim_end()),
        _ => format!("if ({condition}) {{\n{then}}} else {{\n{other}}}"),
    }
}
