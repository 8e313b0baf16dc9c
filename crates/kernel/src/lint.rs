//! Finds faults in a source without running it: clang's warnings, and what its syntax tree shows.

use crate::clang::preprocess::{Invocation, preprocess};
use crate::instrument::{Suspicion, on_large_stack, suspicions};
use crate::syntax::declarations::FileScope;
use crate::syntax::options::Options;
use crate::syntax::renumbering;
use crate::{Error, FrontEnd};
use clwhy_launch::instrumented::{MacroAnswer, RewriteRequest};
use clwhy_launch::lint::{Lint, LintKind, Spot};
use clwhy_launch::program::{StandaloneSource, Translation};
use clwhy_sys::paths;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// These are about what a vendor's compiler takes, or about style.
const LEFT_OUT: &str = "unknown-pragmas ignored-pragmas unknown-attributes ignored-attributes pedantic-core-features \
    macro-redefined builtin-macro-redefined unused-function missing-braces comment #warnings #pragma-messages \
    pass-failed pragma-once-outside-header char-subscripts";
/// Each answer about the compiler's macros can raise another question.
const MOST_ROUNDS: usize = 16;
/// A generated source can be one line.
const LONGEST_LINE: usize = 2000;

/// The lines of the source and of the files that it includes.
struct Lines<'a> {
    translation: &'a Translation,
    files: HashMap<Option<String>, Vec<String>>,
}

impl Lines<'_> {
    /// `mark` finds the bytes that are meant in the line's text.
    fn spot(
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
    fn spot_of_clang(&mut self, place: &str) -> Option<Spot> {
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

fn warnings(front_end: &FrontEnd, lines: &mut Lines) -> Result<Vec<Lint>, Error> {
    let (translation, front_end) = (lines.translation, front_end.clone().with_warnings());
    let mut invocation = Invocation::new(&front_end, translation, &Options::of(translation)?)?;
    // Silence would pass for a failure.
    invocation
        .command
        .args(["-fsyntax-only", "-v", "-Wall", "-Xclang", "-cl-ext=+all"]);
    invocation
        .command
        .args(LEFT_OUT.split_whitespace().map(|it| format!("-Wno-{it}")));
    let source = renumbering::without_directives(&String::from_utf8_lossy(&translation.source));
    let output = front_end.attempt(invocation.command, &source)?;
    if !output.succeeded {
        return Err(Error::Refused(output.diagnostics));
    }
    let mut lints: Vec<Lint> = Vec::new();
    for line in output
        .diagnostics
        .lines()
        .map(|it| it.replace("__private ", ""))
    {
        if let Some((place, (message, flag))) = line
            .split_once(": warning: ")
            .and_then(|(place, rest)| Some((place, rest.rsplit_once(" [")?)))
        {
            let kind = match flag.trim_end_matches(']') {
                "-Warray-bounds" => LintKind::Index,
                "-Wuninitialized" | "-Wsometimes-uninitialized" => LintKind::Unset,
                flag => LintKind::Warning(flag.into()),
            };
            lints.extend(lines.spot_of_clang(place).map(|spot| Lint {
                kind,
                message: message.into(),
                spot,
                related: Vec::new(),
            }));
        } else if let Some((lint, (place, note))) =
            lints.last_mut().zip(line.split_once(": note: "))
        {
            let is_telling = [
                "declared here",
                "use occurs here",
                "initialize the variable",
            ]
            .iter()
            .any(|it| note.contains(it));
            let note = if note.starts_with("initialize") {
                "declared here, without a value"
            } else {
                note
            };
            lint.related.extend(
                lines
                    .spot_of_clang(place)
                    .filter(|_| is_telling)
                    .map(|it| (it, note.into())),
            );
        }
    }
    Ok(lints)
}

/// Clang stands in for the driver, with the device's macros.
fn answer(
    front_end: &FrontEnd,
    translation: &Translation,
    question: StandaloneSource,
) -> Result<MacroAnswer, Error> {
    let asked = Translation {
        source: question.text.clone().into(),
        ..translation.clone()
    };
    let text = preprocess(front_end, &asked, &Options::of(translation)?, &[])?.text;
    let names = FileScope::parse(&text)
        .kernels
        .into_iter()
        .map(|it| it.name.text);
    Ok(MacroAnswer {
        question,
        kernel_names: itertools::join(names, ";"),
    })
}

fn in_tree(front_end: &FrontEnd, translation: &Translation) -> Result<Vec<Suspicion>, Error> {
    let mut request = RewriteRequest {
        units: vec![translation.clone()],
        ..RewriteRequest::default()
    };
    for _ in 0..MOST_ROUNDS {
        match on_large_stack(|| suspicions(front_end, &request))? {
            Ok(found) => return Ok(found),
            Err(questions) => {
                for question in questions {
                    request
                        .answers
                        .push(answer(front_end, translation, question)?);
                }
            }
        }
    }
    Err(Error::Unsuited(
        "its conditionals on the vendor's macros are nested too deeply",
    ))
}

/// In the order of their lines. They come with the error that has kept some from being looked for.
pub fn lint(front_end: &FrontEnd, translation: &Translation) -> (Vec<Lint>, Option<Error>) {
    let mut lines = Lines {
        translation,
        files: HashMap::new(),
    };
    let mut lints = match warnings(front_end, &mut lines) {
        Ok(lints) => lints,
        Err(error) => return (Vec::new(), Some(error)),
    };
    let (found, error) =
        in_tree(front_end, translation).map_or_else(|it| (Vec::new(), Some(it)), |it| (it, None));
    let mut spot = |(file, line, code): (_, _, String)| {
        lines.spot(file, line, |text| {
            text.find(&code).map(|it| it..it + code.len())
        })
    };
    for Suspicion {
        kind,
        message,
        at,
        related,
    } in found
    {
        let related = Vec::from_iter(related.map(|(quote, what)| (spot(quote), what.to_owned())));
        lints.push(Lint {
            kind,
            message,
            spot: spot(at),
            related,
        });
    }
    lints.sort_by_key(|it| (it.spot.file.clone(), it.spot.line, it.spot.marked.start));
    lints.dedup();
    (lints, error)
}
