//! The words that all faults in a source have.

use crate::rule::Excerpt;
use crate::rules::prelude::*;
use clwhy_launch::lint::Lint;

pub fn describe(lint: &Lint) -> Diagnosis {
    let related = lint
        .related
        .iter()
        .map(|(spot, what)| Excerpt::of(spot, what));
    Diagnosis {
        kernel_line: Some(lint.spot.line),
        kernel_file: lint.spot.file.clone(),
        ..Diagnosis::new(&lint.message)
            .excerpts([Excerpt::of(&lint.spot, "here")])
            .excerpts(related)
    }
}
