//! The memory that each kernel's variables take.
//!
//! Clang optimizes the source, so an array that is unused, or that lives in registers or in a
//! constant table, does not count. Drivers add spills and padding: the figures are lower bounds.

mod storage;

use crate::analysis::ir::INCLUDED_LINES;
use crate::clang::dialect;
use crate::clang::preprocess::{Invocation, preprocess};
use crate::syntax::certainty::Certainty;
use crate::syntax::declarations::{FileScope, Lines};
use crate::syntax::markers::{MAIN_FILE, compilable};
use crate::syntax::options::Options;
use crate::{Error, FrontEnd};
use clwhy_launch::footprint::{DeclaredAt, Footprint};
use clwhy_launch::language::Language;
use clwhy_launch::program::{CompileTarget, Translation};

/// Switches on all that clang knows, less what the device is known to lack.
fn extensions(target: &CompileTarget) -> [&'static str; 2] {
    match target.lacks_double() {
        true => ["-Xclang", "-cl-ext=+all,-cl_khr_fp64,-__opencl_c_fp64"],
        false => ["-Xclang", "-cl-ext=+all"],
    }
}

/// Of every kernel that the program defines, in order. It runs clang twice.
pub fn footprints(
    front_end: &FrontEnd,
    translation: &Translation,
) -> Result<Vec<Footprint>, Error> {
    let options = Options::of(translation)?;
    let preprocessed = preprocess(front_end, translation, &options, &[])?;
    if preprocessed.diagnostics.contains("error: ") {
        return Err(Error::Refused(preprocessed.diagnostics));
    }
    let text = compilable(&preprocessed.text, INCLUDED_LINES);
    let (target, language) = (&translation.target, options.language());
    let key = (
        "footprints",
        &text,
        language,
        target,
        translation.has_float_literals(),
    );
    let compiled = front_end.cached(key, || compile(front_end, &text, translation, language));
    let mut footprints = match compiled {
        // Its columns, and its lines in headers, are those of the preprocessed text.
        Err(Error::Refused(log)) => {
            let exact = errors_in_source(front_end, translation, &options);
            return Err(Error::Refused(exact.unwrap_or(log)));
        }
        other => other?,
    };

    let unit = FileScope::parse(&preprocessed.text);
    let (texts, all_read) = preprocessed.read_files(&unit.files);
    let mut certainty = Certainty::new(&unit, &texts, &options, target);
    let whole = preprocessed.faithful && unit.balanced && all_read && certainty.of_includes();
    let same_code = certainty.of_code();
    let texts: Vec<_> = (texts.iter())
        .map(|text| text.as_deref().unwrap_or_default().replace("\r\n", "\n"))
        .collect();
    let lines: Vec<Vec<_>> = (texts.iter())
        .map(|text| text.split(['\n', '\r']).collect())
        .collect();
    for it in &mut footprints {
        it.certain = whole;
        let variables = [&mut it.private, &mut it.local, &mut it.constant];
        for place in variables.into_iter().flatten().flat_map(|it| &mut it.place) {
            let span = span_of(place, &unit);
            it.certain &= same_code || certainty.of_span(span);
            let line = span.and_then(|span| lines[span.file].get(span.first as usize - 1));
            place.text = super::quote(line.copied());
        }
    }
    Ok(footprints)
}

fn compile(
    front_end: &FrontEnd,
    text: &str,
    translation: &Translation,
    language: Language,
) -> Result<Vec<Footprint>, Error> {
    let target = &translation.target;
    let mut command = front_end.command_for_bodies(translation, language);
    command.args(["-S", "-emit-llvm", "-o", "-", "-O1", "-g"]);
    command.args(dialect::inline_bodies(language));
    command.arg("-fno-discard-value-names");
    command.args(extensions(target));
    let output = front_end.attempt(command, &(dialect::prelude(target, language) + text))?;
    match output.succeeded {
        true => Ok(storage::footprints(&output.text, target.address_bits)),
        false => Err(Error::Refused(output.diagnostics)),
    }
}

fn errors_in_source(
    front_end: &FrontEnd,
    translation: &Translation,
    options: &Options,
) -> Option<String> {
    let mut invocation = Invocation::new(front_end, translation, options).ok()?;
    invocation.command.arg("-fsyntax-only");
    invocation.command.args(extensions(&translation.target));
    let source = invocation.compile(&String::from_utf8_lossy(&translation.source));
    let output = front_end.attempt(invocation.command, &source).ok()?;
    (!output.succeeded).then_some(output.diagnostics)
}

fn span_of(place: &DeclaredAt, unit: &FileScope) -> Option<Lines> {
    let file = match &place.header {
        None => MAIN_FILE,
        Some(name) => (unit.files.iter())
            .position(|file| file.path.ends_with(name) && file.live_lines.contains(&place.line))?,
    };
    let (first, last) = (place.line, place.line);
    Some(Lines { file, first, last })
}
