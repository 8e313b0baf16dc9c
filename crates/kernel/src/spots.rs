//! Quotes places in a program's source and in the files that it includes.

use clwhy_launch::lint::Spot;
use clwhy_launch::program::Translation;
use clwhy_sys::paths;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// A generated source can be one line.
const LONGEST_LINE: usize = 2000;

/// The lines of the source and of the files that it includes.
pub struct Spots<'a> {
    pub translation: &'a Translation,
    files: HashMap<Option<String>, Vec<String>>,
}

impl<'a> Spots<'a> {
    pub fn new(translation: &'a Translation) -> Self {
        let files = HashMap::new();
        Self { translation, files }
    }

    /// `mark` finds the bytes that are meant in the line's text.
    pub fn spot(
        &mut self,
        file: Option<String>,
        line: u32,
        mark: impl Fn(&str) -> Option<std::ops::Range<usize>>,
    ) -> Spot {
        let home = paths::from_bytes(&self.translation.folder);
        let whole = file.map(|it| home.join(it).components().collect::<PathBuf>());
        let file = whole
            .as_ref()
            .map(|it| it.strip_prefix(&home).unwrap_or(it).display().to_string());
        let lines = self.files.entry(file.clone()).or_insert_with(|| {
            let bytes = whole.map_or(self.translation.source.clone(), |it| {
                std::fs::read(it).unwrap_or_default()
            });
            String::from_utf8_lossy(&bytes)
                .lines()
                .map(|it| it[..it.floor_char_boundary(LONGEST_LINE)].into())
                .collect()
        });
        let text: String = lines
            .get((line as usize).wrapping_sub(1))
            .cloned()
            .unwrap_or_default();
        let marked = mark(&text).unwrap_or(text.len() - text.trim_start().len()..text.len());
        Spot {
            file,
            line,
            text,
            marked,
        }
    }

    /// For `file:line:column`.
    pub fn spot_of_clang(&mut self, place: &str) -> Option<Spot> {
        let [column, line, file] = place.rsplitn(3, ':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let start = column.parse::<usize>().ok()?.checked_sub(1)?;
        let word = |text: &str| {
            let rest = text.get(start..)?;
            let length = rest
                .find(|it: char| !it.is_alphanumeric() && it != '_')
                .unwrap_or(rest.len());
            Some(start..start + length.max(rest.chars().next()?.len_utf8()))
        };
        let is_header = Path::new(file)
            .file_name()?
            .to_str()?
            .starts_with("opencl-c");
        (!is_header).then_some(self.spot(
            (file != "<stdin>").then(|| file.into()),
            line.parse().ok()?,
            word,
        ))
    }
}
