//! The words that all faults in a source have.

use crate::rule::Excerpt;
use crate::rules::prelude::*;
use clwhy_launch::lint::{Lint, Spot};

pub fn describe(lint: &Lint) -> Diagnosis {
    let excerpt = |spot: &Spot, remark: &str| Excerpt {
        origin: spot.file.clone().unwrap_or("kernel source".into()),
        line: spot.line,
        text: spot.text.clone(),
        marked: spot.marked.clone(),
        remark: remark.into(),
    };
    let related = lint.related.iter().map(|(spot, what)| excerpt(spot, what));
    Diagnosis {
        kernel_line: Some(lint.spot.line),
        kernel_file: lint.spot.file.clone(),
        ..Diagnosis::new(&lint.message)
            .excerpts([excerpt(&lint.spot, "here")])
            .excerpts(related)
    }
}
