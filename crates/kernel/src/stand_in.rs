//! Reads a program where there is no driver to ask about its compiler's macros.

use crate::clang::dialect;
use crate::clang::preprocess::preprocess;
use crate::instrument::on_large_stack;
use crate::syntax::declarations::FileScope;
use crate::syntax::options::Options;
use crate::{Error, FrontEnd};
use clwhy_launch::instrumented::{MacroAnswer, RewriteRequest};
use clwhy_launch::language::GENERIC;
use clwhy_launch::program::{StandaloneSource, Translation};

/// Each answer about the compiler's macros can raise another question.
const MOST_ROUNDS: usize = 16;

/// Clang stands in for the driver, with the device's macros. It claims generic pointers where they
/// are optional, since a source that builds without them also builds with them.
fn answer(
    front_end: &FrontEnd,
    translation: &Translation,
    question: StandaloneSource,
) -> Result<MacroAnswer, Error> {
    let asked = Translation {
        source: question.text.clone().into(),
        ..translation.clone()
    };
    let options = Options::of(translation)?;
    let generic = dialect::has_features(options.language()).then(|| format!("-D{GENERIC}=1"));
    let text = preprocess(front_end, &asked, &options, generic.as_slice())?.text;
    let names = FileScope::parse(&text)
        .kernels
        .into_iter()
        .map(|it| it.name.text);
    Ok(MacroAnswer {
        question,
        kernel_names: itertools::join(names, ";"),
    })
}

/// `read` gives its result, or the questions that come first.
pub fn with_answers<T: Send>(
    front_end: &FrontEnd,
    translation: &Translation,
    read: impl Fn(&RewriteRequest) -> Result<Result<T, Vec<StandaloneSource>>, Error> + Sync,
) -> Result<T, Error> {
    let mut request = RewriteRequest {
        units: vec![translation.clone()],
        ..RewriteRequest::default()
    };
    for _ in 0..MOST_ROUNDS {
        match on_large_stack(|| read(&request))? {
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
