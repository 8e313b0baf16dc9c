//! Tells whether a source still reads as it did, with the files that it includes.

use crate::clang::preprocess::preprocess;
use crate::syntax::markers::Marker;
use crate::syntax::options::Options;
use crate::{Error, FrontEnd};
use clwhy_launch::program::Translation;
use std::hash::Hasher;

/// It is the same in later releases, as long as clang is.
pub fn fingerprint(front_end: &FrontEnd, translation: &Translation) -> Result<u64, Error> {
    let (units, take) = (std::slice::from_ref(translation), || {
        take(front_end, translation)
    });
    front_end.cached_with_files(units, ("fingerprint", translation), take, |_| true)
}

fn take(front_end: &FrontEnd, translation: &Translation) -> Result<u64, Error> {
    let options = Options::own(translation)?;
    let preprocessed = preprocess(front_end, translation, &options, &[])?;
    let mut hasher = fnv::FnvHasher::default();
    // Line markers name the temporary folder of embedded headers.
    let lines = preprocessed.text.split_inclusive('\n');
    let lines = lines.filter(|line| Marker::on_line(line).is_none());
    lines.for_each(|line| hasher.write(line.as_bytes()));
    Ok(hasher.finish())
}
