//! The signatures of a program's kernels.

use crate::analysis::ir::INCLUDED_LINES;
use crate::analysis::measure::measure;
use crate::clang::preprocess::preprocess;
use crate::syntax::certainty::Certainty;
use crate::syntax::declarations::FileScope;
use crate::syntax::markers::{MAIN_FILE, compilable};
use crate::syntax::options::Options;
use crate::syntax::parameter;
use crate::{Error, FrontEnd};
use clwhy_launch::language::{Language, VERSION_MACRO};
use clwhy_launch::program::Translation;
use clwhy_launch::signature::{Parameter, Signature};
use itertools::Itertools;
use std::collections::HashMap;

/// What can be known of a program without reading its functions' bodies.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Survey {
    pub signatures: Vec<Signature>,
    /// Preprocessed, if every compiler must come to the same code.
    pub(crate) text: Option<String>,
    /// None if it is the driver's default, and that is not known.
    pub(crate) language: Option<Language>,
    /// Whether knowing that default might make more of this certain.
    pub wants_default_language: bool,
}

/// Every kernel that the program defines, in order, and what [`crate::code`] goes on from. It runs
/// clang once, or twice if a kernel takes a value of a type that the program declares.
pub fn survey(front_end: &FrontEnd, translation: &Translation) -> Result<Survey, Error> {
    let mut key = translation.clone();
    if !translation.may_read_files() {
        key.folder.clear();
    }
    let (units, read) = (std::slice::from_ref(translation), || {
        read(front_end, translation)
    });
    front_end.cached_with_files(units, ("survey", key), read, |_| true)
}

fn read(front_end: &FrontEnd, translation: &Translation) -> Result<Survey, Error> {
    let options = Options::of(translation)?;
    let preprocessed = preprocess(front_end, translation, &options, &[])?;
    let unit = FileScope::parse(&preprocessed.text);
    let heads = unit.kernels.iter();
    let lists: Vec<_> = heads.map(parameter::split).collect();

    let unknown = lists.iter().flatten().filter(|it| it.evident().is_none());
    let unknown: Vec<_> = unknown.unique_by(|it| it.identity()).collect();
    let target = &translation.target;
    let measured = measure(front_end, target, options.language(), &unit, &unknown)?;
    let spellings = unknown.iter().map(|it| it.identity());
    let measured: HashMap<_, _> = spellings.zip(measured).collect();

    let (texts, all_read) = preprocessed.read_files(&unit.files);
    let mut certainty = Certainty::new(&unit, &texts, &options, target);
    let whole = preprocessed.faithful && unit.balanced && all_read && certainty.of_includes();
    let packing = certainty.of_packing();

    let signatures = unit.kernels.iter().zip(&lists).map(|(kernel, list)| {
        let mut certain = whole && certainty.of_span(kernel.span);
        let parameters = list.iter().map(|spelled| Parameter {
            name: spelled.name.to_owned(),
            declared: spelled.declared(),
            takes: spelled.evident().unwrap_or_else(|| {
                let measured = &measured[&spelled.identity()];
                let mut spans = measured.needs.iter().map(|&n| unit.declarations[n].span);
                certain = certain
                    && packing
                    && measured.understood
                    && spans.all(|span| certainty.of_span(span));
                measured.takes.clone()
            }),
        });
        let in_source = kernel.span.is_some_and(|span| span.file == MAIN_FILE);
        Signature {
            name: kernel.name.text.to_owned(),
            line: in_source.then_some(kernel.name.line),
            parameters: parameters.collect(),
            certain,
        }
    });
    let signatures = signatures.collect();
    let is_certain = whole && packing && certainty.of_code();
    let tests_language = || texts.iter().flatten().any(|it| it.contains(VERSION_MACRO));
    Ok(Survey {
        signatures,
        text: is_certain.then(|| compilable(&preprocessed.text, INCLUDED_LINES)),
        language: options.known_language,
        wants_default_language: options.known_language.is_none() && !is_certain && tests_language(),
    })
}
