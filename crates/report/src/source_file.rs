//! Reads the source files that frames name.

use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;

const LARGEST_FILE: u64 = 16 << 20;
const MOST_LINES_OF_A_CALL: usize = 6;

pub struct SourceFile {
    text: String,
    lines: Vec<Range<usize>>,
}

impl SourceFile {
    /// A report may name any path. Opening a pipe or a device could block, as could reading a
    /// kernel's pseudo-file beyond the length that it claims.
    pub fn read(path: &str) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        if !metadata.is_file() || metadata.len() > LARGEST_FILE {
            return None;
        }
        let mut bytes = Vec::new();
        let mut file = File::open(path).ok()?.take(metadata.len());
        file.read_to_end(&mut bytes).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let mut start = 0;
        let lines = text.split_inclusive('\n').map(|line| {
            start += line.len();
            start - line.len()..start
        });
        let lines = lines.collect();
        Some(Self { text, lines })
    }

    /// Counts from 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        let range = self.lines.get(number.checked_sub(1)? as usize)?;
        Some(self.text[range.clone()].trim_end())
    }

    /// The line that closes the parentheses which `line` leaves open.
    pub fn end_of_call(&self, line: u32) -> u32 {
        self.balanced(line..=u32::MAX, '(', ')').unwrap_or(line)
    }

    /// The line that opens the parentheses which `line` closes.
    pub fn start_of_call(&self, line: u32) -> u32 {
        self.balanced((1..=line).rev(), ')', '(').unwrap_or(line)
    }

    fn balanced(&self, lines: impl Iterator<Item = u32>, open: char, close: char) -> Option<u32> {
        let mut depth = 0;
        lines.take(MOST_LINES_OF_A_CALL).find(|&number| {
            let line = self.line(number).unwrap_or_default();
            depth += line.matches(open).count() as i64 - line.matches(close).count() as i64;
            depth <= 0
        })
    }
}

pub fn is_newer(file: &str, than: &str) -> bool {
    let modified = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    (modified(file).zip(modified(than))).is_some_and(|(file, than)| file > than)
}
