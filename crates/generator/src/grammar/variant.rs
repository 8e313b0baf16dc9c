//! One text holds both variants of a kernel. Marks show where they differ and where the fault is.

use std::fmt::Display;

/// Put in a line that the fault's finding may name.
pub const FAULT: char = '§';

/// Text that differs between the variants. It cannot be nested or span lines.
pub fn either(correct: impl Display, faulty: impl Display) -> String {
    format!("«{correct}¦{faulty}»")
}

pub fn correct(text: &str) -> String {
    without(text, 2)
}

/// With no space between statements, as a program that writes kernels may leave them.
pub fn dense(text: &str) -> String {
    let line = |line: &str| match line.trim() {
        own if own.starts_with(['#', '/']) => format!("\n{own}\n"),
        code if code.ends_with([';', '{', '}']) => code.replace("; ", ";").replace("} ", "}"),
        code => format!("{code} "),
    };
    text.lines().map(line).collect()
}

pub fn faulty(text: &str) -> String {
    without(text, 1)
}

/// The pieces come in threes: shared, correct and faulty.
fn without(text: &str, unwanted: usize) -> String {
    let pieces = text.split(['«', '¦', '»']).enumerate();
    let kept = pieces.filter(|(at, _)| at % 3 != unwanted);
    kept.map(|(_, piece)| piece.replace(FAULT, "")).collect()
}

pub fn fault_lines(text: &str) -> Vec<usize> {
    let marked = (1..).zip(text.lines()).filter(|it| it.1.contains(FAULT));
    marked.map(|(number, _)| number).collect()
}
