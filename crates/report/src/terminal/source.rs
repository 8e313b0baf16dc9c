//! Reads the source files that frames name.

use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;

const LARGEST_FILE: u64 = 16 << 20;

pub struct Source {
    text: String,
    lines: Vec<Range<usize>>,
}

impl Source {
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

    /// The last of a few lines over which the parentheses opened on `first` stay open.
    pub fn end_of_call(&self, first: u32) -> u32 {
        let mut open = 0;
        for number in first..first.saturating_add(6) {
            let Some(line) = self.line(number) else { break };
            open += line.matches('(').count() as i64 - line.matches(')').count() as i64;
            if open <= 0 {
                return number;
            }
        }
        first
    }
}

pub fn is_newer(file: &str, than: &str) -> bool {
    let modified = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    (modified(file).zip(modified(than))).is_some_and(|(file, than)| file > than)
}
