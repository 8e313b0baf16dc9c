//! The signatures of a program's kernels.

use crate::analysis::measure::measure;
use crate::analysis::usage::compilable;
use crate::clang::preprocess::{Preprocessed, SOURCE_LIMIT, preprocess};
use crate::syntax::certainty::Certainty;
use crate::syntax::declarations::Unit;
use crate::syntax::markers::MAIN_FILE;
use crate::syntax::options::Options;
use crate::syntax::parameter;
use crate::{Error, FrontEnd};
use clwhy_launch::signature::{Parameter, Signature, Translation};
use std::collections::HashMap;
use std::fs;

/// What can be known of a program without reading its functions' bodies.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Survey {
    pub signatures: Vec<Signature>,
    /// Preprocessed, if every compiler must come to the same code.
    pub(crate) text: Option<String>,
    pub(crate) language: String,
}

/// Every kernel that the program defines, in order, and what [`crate::code`] goes on from. It runs
/// clang once, or twice if a kernel takes a value of a type that the program declares.
pub fn survey(front_end: &FrontEnd, translation: &Translation) -> Result<Survey, Error> {
    if translation.may_read_files() {
        return read(front_end, translation);
    }
    let anywhere = Translation {
        folder: Vec::new(),
        ..translation.clone()
    };
    front_end.cached(("survey", anywhere), || read(front_end, translation))
}

fn read(front_end: &FrontEnd, translation: &Translation) -> Result<Survey, Error> {
    let mut options = Options::parse(&translation.options)?;
    options.add_uncertain(&translation.outside_options)?;
    let preprocessed = preprocess(front_end, translation, &options, &[])?;
    let unit = Unit::parse(&preprocessed.text);
    let kernels = unit.kernels.iter();
    let lists: Vec<_> = kernels
        .map(|kernel| parameter::split(&kernel.parameters))
        .collect();

    let (mut unknown, mut index_of) = (Vec::new(), HashMap::new());
    for spelled in lists.iter().flatten().filter(|p| p.evident().is_none()) {
        index_of.entry(spelled.renamed("")).or_insert_with(|| {
            unknown.push(spelled);
            unknown.len() - 1
        });
    }
    let measured = measure(
        front_end,
        (&translation.target, options.language),
        &unit,
        &unknown,
    )?;

    let (texts, all_read) = read_files(&preprocessed, &unit);
    let mut certainty = Certainty::new(&unit, &texts, &options, &translation.target);
    let whole = preprocessed.faithful && unit.balanced && all_read && certainty.of_includes();
    let packing = certainty.of_packing();

    let signatures = unit.kernels.iter().zip(&lists).map(|(kernel, list)| {
        let mut certain = whole && certainty.of_span(kernel.span);
        let parameters = list.iter().map(|spelled| Parameter {
            name: spelled.name.to_owned(),
            declared: spelled.declared(),
            takes: spelled.evident().unwrap_or_else(|| {
                let measured = &measured[index_of[&spelled.renamed("")]];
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
    Ok(Survey {
        signatures: signatures.collect(),
        text: (whole && packing && certainty.of_code()).then(|| compilable(&preprocessed.text)),
        language: options.language.into(),
    })
}

/// The text of each file of the program's, and whether all could be read.
pub fn read_files(preprocessed: &Preprocessed, unit: &Unit) -> (Vec<Option<String>>, bool) {
    let mut all_read = true;
    let included = unit.files[MAIN_FILE + 1..].iter().map(|file| {
        if file.built_in {
            return None;
        }
        let path = preprocessed.folder.join(&file.path);
        let fits = fs::metadata(&path).is_ok_and(|m| m.is_file() && m.len() <= SOURCE_LIMIT as u64);
        let bytes = fits.then(|| fs::read(path).ok()).flatten();
        all_read &= bytes.is_some();
        Some(String::from_utf8_lossy(&bytes?).into_owned())
    });
    let main = [Some(preprocessed.source.clone())];
    (main.into_iter().chain(included).collect(), all_read)
}
