//! Finds what a source needs that the rehearsed device lacks.
//!
//! The source is preprocessed once, with that device's macros, and then compiled with less and less.
//! Only an error that comes with a step counts, so whatever else clang makes of a vendor's dialect
//! does no harm.

use crate::analysis::ir::INCLUDED_LINES;
use crate::clang::preprocess::{device_macros, preprocess};
use crate::spots::Spots;
use crate::syntax::certainty::Certainty;
use crate::syntax::declarations::{FileScope, Lines};
use crate::syntax::markers::{File, MAIN_FILE, compilable};
use crate::syntax::options::Options;
use crate::{Error, FrontEnd};
use clwhy_api::Version;
use clwhy_launch::language::Language;
use clwhy_launch::program::{CompileTarget, Translation};
use clwhy_launch::withheld::{IMAGES, LANGUAGE_FEATURES, Lack, Need, Withheld};
use itertools::Itertools;

const NEWER_LANGUAGE: Version = Version::new(2, 0);
/// Clang's table of built-in functions is faster than its header, but ties some to an extension that
/// they do not need, such as `vload_half`.
const EXACT_BUILTINS: [&str; 3] = ["-cl-no-stdinc", "-Xclang", "-finclude-default-header"];

/// None if it needs nothing, or if that depends on a macro which is a vendor's to define.
pub fn need(front_end: &FrontEnd, translation: &Translation) -> Result<Option<Need>, Error> {
    let Some(withheld) = &translation.target.withheld else {
        return Ok(None);
    };
    let find = || find(front_end, translation, &lacks(withheld));
    let units = std::slice::from_ref(translation);
    front_end.cached_with_files(units, ("need", translation), find, |_| true)
}

/// In the order in which they are taken away.
fn lacks(withheld: &Withheld) -> Vec<Lack> {
    let is_old = withheld.language.is_some_and(|it| it < NEWER_LANGUAGE);
    let features = LANGUAGE_FEATURES.iter().positions(|it| withheld.lacks(it));
    let language = is_old.then_some(Lack::Language(NEWER_LANGUAGE));
    language
        .into_iter()
        .chain(features.map(Lack::Feature))
        .collect()
}

fn find(
    front_end: &FrontEnd,
    translation: &Translation,
    lacks: &[Lack],
) -> Result<Option<Need>, Error> {
    let (target, options) = (&translation.target, Options::of(translation)?);
    let preprocessed = preprocess(front_end, translation, &options, &[])?;
    let text = compilable(&preprocessed.text, INCLUDED_LINES);
    let errors_with = |builtins: &[&str], steps: usize| {
        let (gone, kept) = lacks.split_at(steps);
        let language = match kept.first() {
            Some(Lack::Language(_)) => Language::c(2, 0),
            _ => options.language(),
        };
        errors(front_end, &text, translation, language, builtins, gone)
    };
    if !preprocessed.faithful || errors_with(&[], lacks.len())?.is_empty() {
        return Ok(None);
    }
    let errors_after = |steps| errors_with(&EXACT_BUILTINS, steps);
    let mut suspects = errors_after(lacks.len())?;
    if suspects.is_empty() {
        return Ok(None);
    }
    let unrelated = errors_after(0)?;
    suspects.retain(|it| !unrelated.iter().any(|other| other.place == it.place));

    let unit = FileScope::parse(&preprocessed.text);
    let (texts, all_read) = preprocessed.read_files(&unit.files);
    let mut certainty = Certainty::new(&unit, &texts, &options, target);
    if !all_read || !certainty.of_includes() {
        return Ok(None);
    }
    let mut located = (suspects.iter()).filter_map(|it| Some((it, it.lines(&unit.files)?)));
    let Some((error, lines)) = located.find(|(_, lines)| certainty.of_span(Some(*lines))) else {
        return Ok(None);
    };

    let (mut without, mut with) = (0, lacks.len());
    while without + 1 < with {
        let steps = without.midpoint(with);
        match errors_after(steps)?
            .iter()
            .any(|it| it.place == error.place)
        {
            true => with = steps,
            false => without = steps,
        }
    }
    let included = (lines.file != MAIN_FILE).then(|| &unit.files[lines.file].path);
    let file = included.map(|it| preprocessed.name_of(it));
    let spot = Spots::new(translation).spot(file, lines.first, |line| {
        let quoted = error.text.split('\'').nth(1)?.rsplit(' ').next()?;
        line.find(quoted).map(|at| at..at + quoted.len())
    });
    Ok(Some(Need {
        lack: lacks[without],
        evidence: Some((spot, error.text.clone())),
    }))
}

struct ClangError {
    /// `file:line:column`, in compilable text.
    place: String,
    text: String,
}

impl ClangError {
    /// None if it is in clang's own header, or if several included files have its file's name.
    fn lines(&self, files: &[File]) -> Option<Lines> {
        let (_, line, name) = self.place.rsplitn(3, ':').collect_tuple()?;
        let line: u32 = line.parse().ok()?;
        let is_meant = |it: &File| !it.built_in && it.path.ends_with(name);
        let (file, first) = match line.checked_sub(INCLUDED_LINES) {
            Some(line) => (files.iter().positions(is_meant).exactly_one().ok()?, line),
            None if name == "<stdin>" => (MAIN_FILE, line),
            None => return None,
        };
        let last = first;
        Some(Lines { file, first, last })
    }
}

/// Compiles with every feature that is not `gone`.
fn errors(
    front_end: &FrontEnd,
    text: &str,
    translation: &Translation,
    language: Language,
    builtins: &[&str],
    gone: &[Lack],
) -> Result<Vec<ClangError>, Error> {
    let target = &translation.target;
    let numbered = LANGUAGE_FEATURES.iter().enumerate();
    let removed = numbered.filter(|(index, _)| gone.contains(&Lack::Feature(*index)));
    let removed = removed.flat_map(|(_, it)| it.macros).collect_vec();
    // Before OpenCL C 3.0, the language itself decides on the features.
    let is_optional = |name: &&&str| name.starts_with("cl_") || language.version.major >= 3;
    let all = LANGUAGE_FEATURES.iter().flat_map(|it| it.macros);
    let kept = all.filter(|it| !removed.contains(it)).filter(is_optional);
    let capable = CompileTarget {
        extensions: kept.chain([&&*target.extensions]).join(" "),
        images: !removed.contains(&&IMAGES.macros[0]),
        ..target.clone()
    };
    let switches = removed.iter().map(|name| format!(",-{name}")).join("");
    let mut command = front_end.command_for_bodies(translation, language);
    command.args(device_macros(&capable)).args(builtins);
    // Silence would pass for a failure.
    command.args([
        "-fsyntax-only",
        "-v",
        "-Xclang",
        &format!("-cl-ext=+all{switches}"),
    ]);
    let output = front_end.attempt(command, text)?;
    let errors = output.diagnostics.lines().filter_map(|line| {
        let (place, text) = line.split_once(": error: ")?;
        let (place, text) = (place.into(), text.replace("__private ", ""));
        Some(ClangError { place, text })
    });
    Ok(errors.collect())
}
