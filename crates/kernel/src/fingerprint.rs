//! Tells whether a source still reads as it did, with the files that it includes.

use crate::options::Options;
use crate::preprocess::preprocess;
use crate::{Error, FrontEnd};
use clwhy_launch::signature::Translation;
use std::hash::Hasher;

impl FrontEnd {
    /// It is the same in later releases, as long as clang is.
    pub fn fingerprint(&self, translation: &Translation) -> Result<u64, Error> {
        let options = Options::parse(&translation.options)?;
        let preprocessed = preprocess(self, translation, &options, &[])?;
        let mut hasher = fnv::FnvHasher::default();
        // Line markers name the temporary folder of embedded headers.
        let lines = preprocessed.text.split_inclusive('\n');
        let lines = lines.filter(|line| !line.starts_with("# "));
        lines.for_each(|line| hasher.write(line.as_bytes()));
        Ok(hasher.finish())
    }
}
