//! One line for each call, in the order in which they returned.

use crate::observer::{Call, CallEnd, Observer};
use crate::spell::{Memo, Spelling};
use crate::units;
use globset::GlobSet;
use std::fmt::Write as _;
use std::io::{self, Write};

/// A call must pass all of these.
#[derive(Default)]
pub struct Filter {
    /// By call. Without them, every call passes.
    pub calls: Vec<bool>,
    pub kernels: Option<GlobSet>,
    pub only_failures: bool,
}

impl Filter {
    fn passes(&self, call: &Call) -> bool {
        self.calls.get(call.id as usize) != Some(&false)
            && !(self.only_failures && call.has_succeeded())
            && (self.kernels.as_ref()).is_none_or(|names| names_a_kernel(call, names))
    }
}

fn names_a_kernel(call: &Call, names: &GlobSet) -> bool {
    let objects = call.rows.used.iter().chain(&call.rows.made);
    let both_names =
        objects.flat_map(|it| [it.object.kernel_name(), it.object.readable_kernel_name()]);
    let mut kernels = both_names.flatten();
    let asked_for = || call.given_item(call.position("kernel_name")?);
    kernels.any(|it| names.is_match(it))
        || asked_for().is_some_and(|it| names.is_match(&*String::from_utf8_lossy(&it.bytes())))
}

pub struct Log<W> {
    pub output: W,
    filter: Filter,
    /// Leave out what differs from run to run.
    is_stable: bool,
    /// The first, after which nothing is written.
    error: Option<io::Error>,
    /// Whole lines, so that none is split between two writes.
    lines: String,
    memo: Memo,
}

impl<W: Write> Log<W> {
    pub fn new(output: W, filter: Filter, is_stable: bool) -> Self {
        Self {
            output,
            filter,
            is_stable,
            error: None,
            lines: String::new(),
            memo: Memo::default(),
        }
    }

    /// How the line of a call that is still running will begin, if it is to have one.
    pub fn beginning(&self, call: &Call) -> Option<String> {
        let (mut line, is_stable) = (String::new(), self.is_stable);
        begin_line(&mut line, call, is_stable);
        let _ = write!(line, "{}", Spelling { call, is_stable }.beginning());
        self.filter.passes(call).then_some(line)
    }

    /// A line that is no call's.
    pub fn remark(&mut self, text: &str) {
        self.lines += &format!("# {text}\n");
    }

    fn write_lines(&mut self) {
        if self.error.is_none() {
            self.error = self.output.write_all(self.lines.as_bytes()).err();
        }
        self.lines.clear();
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.write_lines();
        self.error.take().map_or_else(|| self.output.flush(), Err)
    }
}

fn begin_line(line: &mut String, call: &Call, is_stable: bool) {
    if !is_stable {
        let _ = write!(line, "{} ", units::seconds(call.start));
    }
    line.extend([&call.thread.label, " "]);
}

impl<W: Write> Observer for Log<W> {
    fn call(&mut self, call: &Call) {
        if self.error.is_some() || !self.filter.passes(call) {
            return;
        }
        let (lines, is_stable) = (&mut self.lines, self.is_stable);
        begin_line(lines, call, is_stable);
        *lines += self.memo.whole(Spelling { call, is_stable });
        if !is_stable && call.exit == CallEnd::Returned {
            let _ = write!(lines, " in {}", units::duration(call.duration()));
        }
        lines.extend([" at ", &call.place.line, "\n"]);
        if lines.len() > 1 << 16 {
            self.write_lines();
        }
    }
}
