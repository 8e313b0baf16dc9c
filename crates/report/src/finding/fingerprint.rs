//! Names a finding in a way that outlasts edits around it.

use super::{Finding, Frame};
use crate::source_file::SourceFile;
use crate::text::file_name;
use std::hash::Hasher;

/// Users store fingerprints, so what goes into one must never change.
const FRAMES: usize = 4;

impl Finding {
    /// A digest of the rule, the call, and the names and source text of the innermost frames. It
    /// has no folder, line number, address or white space in it. Reads the source files.
    pub fn take_fingerprint(&self) -> String {
        let mut parts = vec![self.rule.clone(), self.call.clone().unwrap_or_default()];
        parts.extend(self.stack.iter().take(FRAMES).flat_map(landmarks));
        if self.stack.is_empty() {
            parts.push(self.message.clone());
        }
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(parts.join("\0").as_bytes());
        format!("{:016x}", hasher.finish())
    }
}

fn landmarks(frame: &Frame) -> [String; 3] {
    [
        frame.function.clone().unwrap_or_default(),
        frame.home().map(file_name).unwrap_or_default().into(),
        statement(frame).unwrap_or_default(),
    ]
}

fn statement(frame: &Frame) -> Option<String> {
    let (file, line) = frame.file_and_line()?;
    let source = SourceFile::read(file)?;
    let lines = source.start_of_call(line)..=source.end_of_call(line);
    let lines = lines.filter_map(|number| source.line(number));
    Some(lines.flat_map(str::split_whitespace).collect())
}
