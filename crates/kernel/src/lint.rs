//! Finds faults in a source without running it: clang's warnings, and what its syntax tree shows.

use crate::clang::preprocess::Invocation;
use crate::instrument::{Suspicion, suspicions};
use crate::spots::Spots;
use crate::stand_in::with_answers;
use crate::syntax::options::Options;
use crate::syntax::renumbering;
use crate::{Error, FrontEnd};
use clwhy_launch::lint::{Lint, LintKind};
use clwhy_launch::program::Translation;

/// These are about what a vendor's compiler takes, or about style.
const LEFT_OUT: &str = "unknown-pragmas ignored-pragmas unknown-attributes ignored-attributes pedantic-core-features \
    macro-redefined builtin-macro-redefined unused-function missing-braces comment #warnings #pragma-messages \
    pass-failed pragma-once-outside-header char-subscripts";

fn warnings(front_end: &FrontEnd, lines: &mut Spots) -> Result<Vec<Lint>, Error> {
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
    let source = invocation.compile(&source);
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

/// In the order of their lines. They come with the error that has kept some from being looked for.
pub fn lint(front_end: &FrontEnd, translation: &Translation) -> (Vec<Lint>, Option<Error>) {
    let mut lines = Spots::new(translation);
    let mut lints = match warnings(front_end, &mut lines) {
        Ok(lints) => lints,
        Err(error) => return (Vec::new(), Some(error)),
    };
    let tree = with_answers(front_end, translation, |it| suspicions(front_end, it));
    // Clang follows one work-item, and another may have set a variable in local memory.
    let may_be_shared = |lint: &Lint| match &tree {
        Ok(tree) => {
            (tree.shared.iter()).any(|it| lint.message.contains(&format!("variable '{it}'")))
        }
        Err(_) => true,
    };
    lints.retain(|it| it.kind != LintKind::Unset || !may_be_shared(it));
    let (found, error) = tree.map_or_else(|it| (Vec::new(), Some(it)), |it| (it.found, None));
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
