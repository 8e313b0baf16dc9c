//! Finds the errors in a compiler's log, and the source lines that they are about.
//!
//! Every driver has a name of its own for the program's source: a temporary file, `<kernel>`, `1`.
//! So a file counts as the program's source unless it is known to be a header.

use crate::{Diagnosis, Excerpt};
use clwhy_launch::program::Translation;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Later errors mostly follow from the first ones.
const ERRORS_SHOWN: usize = 3;
const LONGEST_LOG: usize = 1 << 20;
const LONGEST_LINE: usize = 2000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CompilerLog {
    pub text: String,
    pub errors: Vec<CompilerError>,
    pub error_count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompilerError {
    pub text: String,
    pub excerpt: Option<Excerpt>,
    /// The line, if it is one of the program's own source.
    pub source_line: Option<u32>,
}

/// An error as the log words it.
#[derive(Debug, PartialEq)]
struct LogLine<'a>(Option<LogPosition<'a>>, &'a str);

#[derive(Debug, PartialEq)]
struct LogPosition<'a> {
    file: &'a str,
    line: u32,
    column: Option<usize>,
}

impl CompilerLog {
    pub fn new(mut text: String, translation: Option<&Translation>) -> Self {
        text.truncate(text.floor_char_boundary(LONGEST_LOG));
        let mut entries: Vec<_> = text.lines().filter_map(entry).collect();
        entries.dedup();
        // Closing remarks such as "error: compilation failed" come without a place.
        if entries.iter().any(|it| it.0.is_some()) {
            entries.retain(|it| it.0.is_some());
        }
        let shown = entries.iter().take(ERRORS_SHOWN);
        let errors = shown.map(|it| it.locate(translation)).collect();
        let error_count = entries.len();
        Self {
            text,
            errors,
            error_count,
        }
    }

    /// Adds the compiler's side to a diagnosis: its first errors against the source, and its log.
    pub fn show(&self, mut diagnosis: Diagnosis) -> Diagnosis {
        for error in &self.errors {
            diagnosis.excerpts.extend(error.excerpt.clone());
            if error.excerpt.is_none() && !diagnosis.message.contains(&error.text) {
                diagnosis = diagnosis.note(format!("the compiler says: {}", error.text));
            }
        }
        diagnosis.kernel_line = self.errors.first().and_then(|it| it.source_line);
        diagnosis.build_log = Some(self.text.clone()).filter(|text| !text.is_empty());
        diagnosis
    }
}

/// Reads `FILE:3:19: error: TEXT`, PoCL's `error: FILE:3:19: TEXT`, `"FILE", line 3: error: TEXT`
/// and errors without a place.
fn entry(line: &str) -> Option<LogLine<'_>> {
    let (before, after) = [
        "fatal error: ",
        "error: ",
        "Error: ",
        "error   : ",
        "fatal   : ",
    ]
    .iter()
    .filter_map(|marker| line.split_once(marker))
    .min_by_key(|(before, _)| before.len())?;
    if before.contains("warning: ") || before.contains("note: ") {
        return None;
    }
    let before = before.trim_end().trim_end_matches("catastrophic");
    let before = before.trim_end();
    if let Some(place) = before.strip_suffix(':').and_then(place) {
        return Some(LogLine(Some(place), after.trim()));
    }
    let placed = after.match_indices(": ").find_map(|(at, _)| {
        let head = after[..at].split(" <Spelling=").next()?;
        Some(LogLine(Some(place(head)?), after[at + 2..].trim()))
    });
    // Anything else before the marker is a line of the source, which some logs quote.
    let speaker =
        before.is_empty() || (!line.starts_with([' ', '\t']) && !before.contains(['(', '"', '/']));
    placed.or(speaker.then_some(LogLine(None, after.trim())))
}

fn place<'a>(text: &'a str) -> Option<LogPosition<'a>> {
    let number_after = |text: &'a str, separator| {
        let (start, number) = text.rsplit_once(separator)?;
        Some((start, number.parse::<u32>().ok()?))
    };
    let (file, line, column) = if text.contains(", line ") {
        let (file, line) = number_after(text, ", line ")?;
        (file.trim_matches('"'), line, None)
    } else {
        let (rest, last) = number_after(text, ":")?;
        match number_after(rest, ":") {
            Some((file, line)) => (file, line, Some(last as usize)),
            None => (rest, last, None),
        }
    };
    Some(LogPosition { file, line, column })
}

impl LogLine<'_> {
    fn locate(&self, translation: Option<&Translation>) -> CompilerError {
        let mut message = CompilerError {
            text: self.1.into(),
            excerpt: None,
            source_line: None,
        };
        let (Some(place), Some(translation)) = (&self.0, translation) else {
            return message;
        };
        let physical = physical_line(&translation.source, place);
        let (origin, text, line) = match (physical, header(translation, place.file)) {
            ((line, true), _) | ((line, false), None) if !place.file.starts_with("<command") => {
                message.source_line = Some(line);
                ("kernel source".into(), translation.source.clone(), line)
            }
            (_, Some((name, text))) => (name, text, place.line),
            _ => return message,
        };
        let mut lines = text.split(|byte| *byte == b'\n');
        let bytes = line.checked_sub(1).and_then(|it| lines.nth(it as usize));
        message.excerpt = bytes.map(|it| excerpt(origin, line, it, place.column, self.1));
        message.source_line = bytes.and(message.source_line);
        message
    }
}

/// The name and text of the included file that the log calls `file`.
fn header(translation: &Translation, file: &str) -> Option<(String, Vec<u8>)> {
    let mut embedded = translation.headers.iter();
    if let Some(header) = embedded.find(|(name, _)| Path::new(file).ends_with(name)) {
        return Some(header.clone());
    }
    let path = PathBuf::from(String::from_utf8_lossy(&translation.folder).as_ref()).join(file);
    let is_temporary = file.contains("tempfile") || file.contains("/comgr-");
    let text = (path.is_file() && !is_temporary)
        .then(|| std::fs::read(&path).ok())
        .flatten();
    match text {
        Some(text) if text != translation.source => Some((file.into(), text)),
        None if file.ends_with(".h") => Some((file.into(), Vec::new())),
        _ => None,
    }
}

/// Undoes `#line` directives. Also says whether one of them names the place's file.
fn physical_line(source: &[u8], place: &LogPosition) -> (u32, bool) {
    let (mut presumed, mut file) = (1u32, None);
    let mut found = None;
    for (physical, line) in (1..).zip(source.split(|byte| *byte == b'\n')) {
        if presumed == place.line {
            match file {
                Some(name) if name == place.file => return (physical, true),
                None => found = Some(physical),
                Some(_) => {}
            }
        }
        match line_directive(line) {
            Some((number, name)) => (presumed, file) = (number, name.or(file)),
            None => presumed = presumed.saturating_add(1),
        }
    }
    (found.unwrap_or(place.line), false)
}

fn line_directive(line: &[u8]) -> Option<(u32, Option<&str>)> {
    let directive = str::from_utf8(line.trim_ascii().strip_prefix(b"#")?).ok()?;
    let directive = directive.trim_start();
    let directive = directive.strip_prefix("line").unwrap_or(directive);
    let number = directive.split_whitespace().next()?.parse().ok()?;
    Some((number, directive.split('"').nth(1)))
}

fn excerpt(
    origin: String,
    line: u32,
    bytes: &[u8],
    column: Option<usize>,
    remark: &str,
) -> Excerpt {
    let bytes = bytes.trim_ascii_end();
    let indent = bytes.len() - bytes.trim_ascii_start().len();
    let at = column
        .map_or(indent, |column| column.saturating_sub(1))
        .min(bytes.len());
    // Source that was joined without line ends is one very long line.
    let from = at.saturating_sub(LONGEST_LINE / 2);
    let before = String::from_utf8_lossy(&bytes[from..at]);
    let rest = String::from_utf8_lossy(&bytes[at..bytes.len().min(from + LONGEST_LINE)]);
    let token = rest
        .find(|c: char| !c.is_alphanumeric() && c != '_')
        .unwrap_or(rest.len());
    let length = match column {
        Some(_) => token.max(rest.chars().next().map_or(0, char::len_utf8)),
        None => rest.len(),
    };
    let marked = before.len()..before.len() + length;
    Excerpt {
        origin,
        line,
        text: format!("{before}{rest}"),
        marked,
        remark: remark.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn read(log: &str, source: &[u8]) -> CompilerLog {
        let translation = Translation {
            source: source.into(),
            headers: vec![("util.h".into(), b"\nint helper(\n".into())],
            ..Default::default()
        };
        CompilerLog::new(log.into(), Some(&translation))
    }

    #[test]
    fn each_vendors_layout_leads_to_the_same_word_of_the_source() {
        for log in [
            "error: /home/a/.cache/pocl/kcache/tempfile_x.cl:2:7: no such name",
            "error: /tmp/tempfile_x.cl:2:7 <Spelling=<command line>:1:9>: no such name",
            "<kernel>:2:7: error: no such name\n  a = gain;\n      ^",
            "Compilation started\n1:2:7: error: no such name\nerror: front end failed",
            "input.cl:1:1: warning: an error: quoted\r\ninput.cl:2:7: fatal error: no such name",
        ] {
            let log = read(log, b"// one\r\n  a = gain;\r\n");
            let [error] = &log.errors[..] else {
                panic!("{log:?}")
            };
            let excerpt = error.excerpt.as_ref().unwrap();
            assert_eq!(
                (error.text.as_str(), error.source_line),
                ("no such name", Some(2))
            );
            assert_eq!(&excerpt.text[excerpt.marked.clone()], "gain");
        }
    }

    #[test]
    fn a_log_without_columns_marks_the_whole_line() {
        let log = read(
            "\"/tmp/OCL1.cl\", line 1: error: no such name",
            b"  a = gain;",
        );
        assert_eq!(log.errors[0].excerpt.as_ref().unwrap().marked, 2..11);
    }

    #[test]
    fn an_error_in_a_header_is_not_pinned_on_the_source() {
        let error = &read("./util.h:2:5: error: unclosed", b"a\nb\n").errors[0];
        assert_eq!(error.source_line, None);
        assert_eq!(error.excerpt.as_ref().unwrap().text, "int helper(");
    }

    #[test]
    fn lines_count_in_the_source_as_it_was_passed() {
        let source = b"// banner\n#line 40 \"blur.cl\"\nfine\nbroken\n";
        assert_eq!(
            read("blur.cl:41:1: error: x", source).errors[0].source_line,
            Some(4)
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn a_mark_always_lies_within_its_line(source: Vec<u8>, line in 0..3u32, column in 0..99u32) {
            let log = read(&format!("<kernel>:{line}:{column}: error: x"), &source);
            for excerpt in log.errors.iter().filter_map(|it| it.excerpt.as_ref()) {
                prop_assert!(excerpt.text.get(excerpt.marked.clone()).is_some());
            }
        }

        #[test]
        fn any_log_is_kept_whole(log in "((error: |[0-9]{1,11}|:| |é|\n|, line )){0,20}") {
            prop_assert_eq!(read(&log, b"a").text, log);
        }
    }
}
