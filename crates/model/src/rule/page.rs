//! What `clwhy explain` and the rule reference say about a rule.

use clwhy_api::{CallId, Status};

#[derive(Debug)]
pub struct Page {
    /// The rule's name in reports: `buffer-range`.
    pub name: &'static str,
    /// Markdown, one string a line, each led by a space. The first paragraph is a summary.
    pub lines: &'static [&'static str],
    /// What the specification has a driver answer to this fault.
    pub statuses: &'static [Status],
    /// The calls at which it is found. A `*` stands for any run of letters: `clEnqueue*`.
    pub calls: &'static [&'static str],
    /// None where no few lines of C show the fault on every machine.
    pub example: Option<Example>,
}

/// C statements that trip a rule, and the same with the fault mended. The tests run both.
#[derive(Debug)]
pub struct Example {
    /// What both begin with. It may be empty.
    pub setup: &'static str,
    pub wrong: &'static str,
    pub right: &'static str,
}

impl Page {
    /// The whole text, as Markdown.
    pub fn text(&self) -> String {
        let lines = self.lines.iter().map(|line| line.trim());
        lines.collect::<Vec<_>>().join("\n")
    }

    /// The first paragraph, on one line.
    pub fn summary(&self) -> String {
        let lines = self.lines.iter().map(|line| line.trim());
        let first: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        first.join(" ")
    }

    /// A call of an extension also has the rules of the core call that it stands for.
    pub fn applies_to(&self, call: &str) -> bool {
        let core = CallId::from_name(call).map(|id| id.recorded().unwrap_or(id.core()));
        self.names(call) || core.is_some_and(|core| self.names(core.name()))
    }

    fn names(&self, call: &str) -> bool {
        let fits = |pattern: &&str| match pattern.split_once('*') {
            Some((start, end)) => call.starts_with(start) && call.ends_with(end),
            None => call == *pattern,
        };
        self.calls.iter().any(fits)
    }
}

/// Declares a rule's `PAGE`. The doc comment is its text.
#[macro_export]
macro_rules! page {
    (
        $(#[doc = $line:literal])*
        $name:literal, [$($status:ident),*], [$($call:literal),*]
        $(, setup: $setup:literal, wrong: $wrong:literal, right: $right:literal)? $(,)?
    ) => {
        pub static PAGE: $crate::Page = $crate::Page {
            name: $name,
            lines: &[$($line),*],
            statuses: &[$(clwhy_api::status::$status),*],
            calls: &[$($call),*],
            example: $crate::page!(@example $($setup, $wrong, $right)?),
        };
    };
    (@example) => { None };
    (@example $setup:literal, $wrong:literal, $right:literal) => {
        Some($crate::rule::Example { setup: $setup, wrong: $wrong, right: $right })
    };
}
