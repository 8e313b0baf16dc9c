//! The lines of source that a finding shows, with their underlines.

use super::place::FrameNames;
use super::{WIDEST_LINE, callee};
use crate::source_file::{SourceFile, is_newer};
use crate::text::{clipped, counted, plain, plain_with_tabs};
use crate::{Excerpt, Finding, Frame, Mark, Related};
use annotate_snippets::{AnnotationKind, Element, Origin, Snippet};
use std::collections::BTreeSet;
use std::ops::Range;

const MOST_RELATED: usize = 12;
const MOST_EXCERPTS: usize = 10;

#[derive(Default)]
pub struct Snippets {
    pub elements: Vec<Element<'static>>,
    /// Whether the finding's label found a place under a line.
    pub label_shown: bool,
    /// What could not be said under a line.
    pub remarks: Vec<String>,
}

struct Underline {
    line: u32,
    span: Range<usize>,
    kind: AnnotationKind,
    label: Option<String>,
}

struct MarkedFile<'a> {
    path: &'a str,
    source: SourceFile,
    underlines: Vec<Underline>,
}

impl Snippets {
    pub fn of(finding: &Finding, places: &FrameNames) -> Self {
        let mut snippets = Self::default();
        let mut files = Vec::new();
        if let Some(frame) = finding.stack.first() {
            snippets.add_primary(finding, frame, &mut files, places);
        }
        for related in finding.related.iter().take(MOST_RELATED) {
            snippets.add_related(related, finding, &mut files, places);
        }
        snippets.remark_on_rest(finding.related.len(), MOST_RELATED, "more related place");
        let marked = files.iter().filter(|file| !file.underlines.is_empty());
        (snippets.elements).extend(marked.map(|file| file.snippet(places)));

        let excerpts = finding.excerpts.iter().take(MOST_EXCERPTS);
        let placed = |it: &Excerpt| in_users_file(it, finding).unwrap_or_else(|| it.clone());
        let excerpts = Vec::from_iter(excerpts.map(placed));
        let lines =
            excerpts.chunk_by(|a, b| (&a.origin, a.line, &a.text) == (&b.origin, b.line, &b.text));
        (snippets.elements).extend(lines.map(|marks| excerpt_snippet(marks, places)));
        snippets.remark_on_rest(finding.excerpts.len(), MOST_EXCERPTS, "more excerpt");
        snippets
    }

    fn add_primary<'a>(
        &mut self,
        finding: &'a Finding,
        frame: &'a Frame,
        files: &mut Vec<MarkedFile<'a>>,
        places: &FrameNames,
    ) {
        let Some((file, line)) = open(files, frame) else {
            self.elements.push(Origin::path(places.short(frame)).into());
            return;
        };
        let wrapper = finding.through.last().and_then(|f| f.function.as_deref());
        let wrapper = wrapper.and_then(|name| name.rsplit([':', '.']).next());
        let names = [finding.call.as_deref(), wrapper];
        let (line, span, is_named) = file.callee(frame, line, &names);
        let module = frame.module.as_deref();
        if let Some(module) = module.filter(|m| !is_named && is_newer(file.path, m)) {
            let (file, module) = (places.path(file.path), places.path(module));
            let remark = format!(
                "{file} is newer than {module}, so the call may have moved to another line"
            );
            self.remarks.push(remark);
        }
        let label = finding.label.as_ref().filter(|text| !text.contains('\n'));
        self.label_shown = label.is_some();
        file.underlines.push(Underline {
            line,
            span,
            kind: AnnotationKind::Primary,
            label: label.map(|text| plain(text).into_owned()),
        });
        let rest = line + 1..=file.source.end_of_call(line);
        file.underlines.extend(rest.map(|line| Underline {
            line,
            span: 0..0,
            kind: AnnotationKind::Visible,
            label: None,
        }));
    }

    fn add_related<'a>(
        &mut self,
        related: &'a Related,
        finding: &Finding,
        files: &mut Vec<MarkedFile<'a>>,
        places: &FrameNames,
    ) {
        let mut message = plain(&related.message).into_owned();
        let Some(frame) = related.stack.first() else {
            self.remarks.push(message);
            return;
        };
        // A line in a helper says little without the call of that helper.
        let callers = finding.stack.get(1..).unwrap_or_default();
        if let Some(caller) = related.stack.get(1).filter(|f| !callers.contains(f)) {
            message = format!("{message} (called from {})", places.short(caller));
        }
        let Some((file, line)) = open(files, frame) else {
            (self.remarks).push(format!("{}: {message}", places.short(frame)));
            return;
        };
        let (line, span, _) = file.callee(frame, line, &[related.call.as_deref()]);
        file.underlines.push(Underline {
            line,
            span,
            kind: AnnotationKind::Context,
            label: Some(message),
        });
    }

    fn remark_on_rest(&mut self, total: usize, shown: usize, noun: &str) {
        if total > shown {
            let rest = counted((total - shown) as u64, noun);
            self.remarks.push(format!("--json has {rest}"));
        }
    }
}

/// The frame's file and line, if the file still has text there.
fn open<'a, 'f>(
    files: &'f mut Vec<MarkedFile<'a>>,
    frame: &'a Frame,
) -> Option<(&'f mut MarkedFile<'a>, u32)> {
    let (path, line) = frame.file_and_line()?;
    if !files.iter().any(|file| file.path == path) {
        files.push(MarkedFile {
            path,
            source: SourceFile::read(path)?,
            underlines: Vec::new(),
        });
    }
    let file = files.iter_mut().find(|file| file.path == path)?;
    (!file.source.line(line)?.is_empty()).then_some((file, line))
}

impl MarkedFile<'_> {
    /// The line and bytes to underline, and whether they are one of `names`.
    fn callee(
        &self,
        frame: &Frame,
        line: u32,
        names: &[Option<&str>],
    ) -> (u32, Range<usize>, bool) {
        let text = |line| self.source.line(line).unwrap_or_default();
        let named = |line| {
            let mut names = names.iter().flatten();
            let span = names.find_map(|name| callee::named(text(line), name, frame.column))?;
            Some((line, span, true))
        };
        let at_column = || Some((line, callee::at_column(text(line), frame.column?)?, false));
        named(line).or_else(at_column).unwrap_or_else(|| {
            // gcc places a constructor at its closing parenthesis, which may be lines later.
            let start = self.source.start_of_call(line);
            named(start).unwrap_or_else(|| (start, callee::trimmed(text(start)), false))
        })
    }

    fn snippet(&self, places: &FrameNames) -> Element<'static> {
        let lines = BTreeSet::from_iter(self.underlines.iter().map(|underline| underline.line));
        let first = lines.first().copied().unwrap_or(1);
        let mut text = String::new();
        let mut annotations = Vec::new();
        for number in first..=lines.last().copied().unwrap_or(0) {
            // The renderer folds longer gaps away, but shows a gap of one line.
            if lines.contains(&number) || lines.contains(&(number - 1)) {
                let line = self.source.line(number).unwrap_or_default();
                let here = self.underlines.iter().filter(|mark| mark.line == number);
                for underline in here.clone() {
                    let span = shown_span(line, &underline.span);
                    let span = text.len() + span.start..text.len() + span.end;
                    annotations.push(underline.kind.span(span).label(underline.label.clone()));
                }
                text += &shown_line(line, here.map(|mark| mark.span.end).max().unwrap_or(0));
            }
            text.push('\n');
        }
        Snippet::source(text)
            .path(places.path(self.path))
            .line_start(first as usize)
            .annotations(annotations)
            .into()
    }
}

/// A line of kernel source as it stands in the user's file, if it is known and still there.
fn in_users_file(excerpt: &Excerpt, finding: &Finding) -> Option<Excerpt> {
    let is_of_kernel = excerpt.origin == Excerpt::KERNEL_SOURCE;
    let kernel = finding.kernel.as_ref().filter(|_| is_of_kernel)?;
    let (path, anchor) = kernel.likely_at.as_ref()?.file_and_line()?;
    let line = anchor.checked_add(excerpt.line)?;
    let line = line.checked_sub(kernel.line?)?;
    let source = SourceFile::read(path);
    let found = source.as_ref().and_then(|source| {
        let text = source.line(line)?;
        Some((text, text.find(excerpt.text.trim())?))
    });
    let indent = excerpt.text.len() - excerpt.text.trim_start().len();
    let (text, start) = match found {
        Some(found) => found,
        None if line == anchor => (excerpt.text.as_str(), indent),
        None => return None,
    };
    let moved = |at: usize| at.saturating_sub(indent).saturating_add(start);
    Some(Excerpt {
        origin: path.into(),
        line,
        text: text.into(),
        mark: Mark {
            start: moved(excerpt.mark.start),
            end: moved(excerpt.mark.end),
            message: excerpt.mark.message.clone(),
        },
    })
}

/// `marks` are on one line of one text.
fn excerpt_snippet(marks: &[Excerpt], places: &FrameNames) -> Element<'static> {
    let first = &marks[0];
    let line = first.text.trim_end_matches(['\r', '\n']);
    let annotations = marks.iter().map(|Excerpt { mark, .. }| {
        let label = (!mark.message.is_empty()).then(|| plain(&mark.message).into_owned());
        let span = shown_span(line, &(mark.start..mark.end));
        AnnotationKind::Primary.span(span).label(label)
    });
    let marked = marks.iter().map(|e| e.mark.end.max(e.mark.start)).max();
    Snippet::source(shown_line(line, marked.unwrap_or(0)) + "\n")
        .path(places.path(&first.origin))
        .line_start(first.line.max(1) as usize)
        .annotations(annotations)
        .into()
}

/// The line made safe, without a tail so far past the byte `marked` that it cannot be shown.
fn shown_line(line: &str, marked: usize) -> String {
    plain_with_tabs(&clipped(line, marked.saturating_add(WIDEST_LINE)))
}

/// Where the bytes `span` of a line are in its [`shown_line`].
fn shown_span(line: &str, span: &Range<usize>) -> Range<usize> {
    let start = line.floor_char_boundary(span.start);
    let end = line.ceil_char_boundary(span.end.max(start));
    plain_with_tabs(&line[..start]).len()..plain_with_tabs(&line[..end]).len()
}
