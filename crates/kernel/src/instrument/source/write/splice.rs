//! Walks a function's tree, and puts together its text with what is rewritten in it.

use super::Writer;
use crate::instrument::source::path::{Path, addressed};
use crate::instrument::source::read::{Cast, Kind, Node, Shape, Type};
use crate::syntax::lexer::is_word_byte;
use clwhy_launch::instrumented::WhyUnchecked;
use std::ops::Range;

/// New text for a range of the old.
pub type Edit = (Range<usize>, String);

/// Of edits that overlap, the first counts.
pub fn apply(code: &str, range: &Range<usize>, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut text, mut copied) = (String::new(), range.start);
    for (edited, new) in edits {
        if copied <= edited.start && edited.end <= range.end {
            text = joined(joined(text, &code[copied..edited.start]), &new);
            copied = edited.end;
        }
    }
    joined(text, &code[copied..range.end])
}

/// Old and new text may meet with no space between, and two words must not become one.
fn joined(text: String, next: &str) -> String {
    let edges = [text.bytes().next_back(), next.bytes().next()];
    let would_fuse = edges.into_iter().all(|it| it.is_some_and(is_word_byte));
    text + if would_fuse { " " } else { "" } + next
}

/// The type of an expression's value: an array decays, and qualifiers go.
pub fn type_of(expression: &str) -> String {
    format!("__typeof__(CLWHY_VALUE(({expression})))")
}

/// A zero of the type that is spelt so.
pub fn zero(ty: &Type, spelled: &str) -> String {
    match ty.shape {
        Shape::Data => format!("CLWHY_ZERO({spelled})"),
        _ => format!("(({spelled})0)"),
    }
}

impl<'a> Writer<'a, '_> {
    /// As it was written.
    pub(super) fn plain(&self, node: &Node) -> &'a str {
        self.source.at(&node.range)
    }

    /// With its checks. Each node's text is made once.
    pub(super) fn text(&mut self, node: &'a Node) -> String {
        let mut edits = Vec::new();
        self.collect(node, &mut edits);
        self.edited(node, edits)
    }

    /// With the checks of its children alone.
    pub(super) fn text_within(&mut self, node: &'a Node) -> String {
        let mut edits = Vec::new();
        (node.children.iter()).for_each(|child| self.collect(child, &mut edits));
        self.edited(node, edits)
    }

    pub(super) fn edited(&self, node: &Node, edits: Vec<Edit>) -> String {
        apply(&self.source.code, &node.range, edits)
    }

    /// Adds to the list whose closing bracket is at this offset.
    pub(super) fn append(&self, end: usize, more: &[String]) -> Edit {
        let before = self.source.code[..end].trim_end();
        let is_first = more.is_empty() || before.ends_with(['(', '[']);
        let comma = if is_first { "" } else { ", " };
        (end..end, comma.to_owned() + &more.join(", "))
    }

    /// Has these put around the node when its text is made.
    pub(super) fn wrap(
        &mut self,
        node: &Node,
        before: impl Into<String>,
        after: impl Into<String>,
    ) {
        let wraps = self.wraps.entry(node.id).or_default();
        wraps.push((before.into(), after.into()));
    }

    pub(super) fn collect(&mut self, node: &'a Node, edits: &mut Vec<Edit>) {
        edits.extend(self.initializer(node));
        let rewritten = self.rewrite(node);
        let wraps = self.wraps.remove(&node.id).unwrap_or_default();
        let is_skimmed = self.pass.stretches.values.contains(&node.id);
        if rewritten.is_none() && wraps.is_empty() && !is_skimmed {
            return (node.children.iter()).for_each(|child| self.collect(child, edits));
        }
        let text = rewritten.unwrap_or_else(|| self.text_within(node));
        let wrap =
            |text: String, (before, after): (_, String)| joined(joined(before, &text), &after);
        let text = wraps.into_iter().fold(text, wrap);
        edits.push((
            node.range.clone(),
            if is_skimmed {
                self.skim_value(node, &text)
            } else {
                text
            },
        ));
    }

    fn note_unseen(&mut self, node: &Node) {
        if node.hides_accesses() {
            self.add_gap(WhyUnchecked::UnrewrittenCpp);
        }
        let is_variable = |it: &Node| Path::of(it).is_some_and(|it| it.variable().is_some());
        let may_write = |it: &Node| is_variable(it) && !it.ty.is_const;
        self.pass.lessons.has_unseen_writes |=
            self.pass.checks.deep && node.children.iter().any(may_write);
    }

    /// None if only its children may change.
    fn rewrite(&mut self, node: &'a Node) -> Option<String> {
        match node.kind {
            Kind::Cast(Cast::Load) => self.read(&node.children[0]),
            Kind::Call => self.call(node),
            Kind::Lambda(function) => self.lambda(node, function),
            Kind::Unseen(_) => {
                self.note_unseen(node);
                None
            }
            Kind::Sealed => {
                self.add_gap(WhyUnchecked::UnknownFunction);
                Some(self.plain(node).to_owned())
            }
            _ if node.modified().is_some() => self.move_pointer(node).or_else(|| self.write(node)),
            _ if addressed(node).is_some() => self.make_known(node),
            Kind::Binary | Kind::Unary { .. } => self.operator(node),
            _ => self.statement(node),
        }
    }
}
