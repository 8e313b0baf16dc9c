//! Why the system does not open a library, be it a driver, a layer or the loader.

use super::prelude::*;
use super::problem::{Problem, first};
use super::{library_dependency, library_missing, library_unusable};
use crate::vendors::NamedBy;

/// Its message continues a sentence whose subject is the library.
fn why(examination: &Examination, library: &Driver) -> Option<Problem> {
    let (run, file) = (&library.run, library.file.as_deref());
    if run.seen.opened.is_some() {
        return None;
    }
    let defect = file.and_then(|it| examination.search_path.inspect(it).err());
    let mut problem = first!(
        library_missing::check(examination, library, defect.as_ref()),
        library_dependency::check(examination, library).filter(|_| defect.is_none()),
        library_unusable::check(examination, library, defect.as_ref()),
    )?;
    if let Some(file) = file {
        let (notes, stop) = (&mut problem.words.notes, defect.and(run.stop));
        notes.extend(shadows(examination, file));
        notes.extend(linker_says(examination.system(), run));
        notes.extend(stop.map(|it| format!("a process that loaded it {it}")));
    }
    Some(problem)
}

/// Notes on dependencies for which `LD_LIBRARY_PATH` puts another file before the system's.
fn shadows(examination: &Examination, file: &Path) -> Vec<String> {
    let shadow = |name: &Path| match &examination.search_path.all(name)[..] {
        [first, second, ..] if examination.environment.searches(first.parent()?) => {
            let (first, second) = (first.display(), second.display());
            Some(format!("LD_LIBRARY_PATH puts {first} before {second}"))
        }
        _ => None,
    };
    let needs = examination.search_path.needs(file);
    let notes = needs.iter().filter_map(|it| shadow(&it.name));
    notes.take(4).collect()
}

/// Why a loader or a layer does not load, or ends the process that loads it.
pub fn library(examination: &Examination, library: &Driver) -> Option<Diagnosis> {
    let stop = || Some(Diagnosis::new(how_stopped(&library.run)?).notes(printed(&library.run)));
    why(examination, library).map(|it| it.words).or_else(stop)
}

/// With what names the driver, and the way to do without it.
pub fn driver(examination: &Examination, driver: &Driver) -> Option<Problem> {
    let mut problem = why(examination, driver)?;
    let words = problem.words;
    let (registration, what) = (&driver.registration, words.message);
    let name = registration.library.display();
    let is_elsewhere = driver.file.as_ref() != Some(&registration.library);
    let start = Diagnosis::new(match registration.namer() {
        Some(namer) => format!("{namer} names {name}, which {what}"),
        None => format!("{name} {what}"),
    });
    let (help, disable) = (words.help.unwrap_or_default(), advice::disable(driver));
    problem.words = match registration.named_by {
        NamedBy::Variable(variable @ "OCL_ICD_VENDORS") if driver.file.is_none() => start
            .note(
                "OCL_ICD_VENDORS takes one vendors folder, one vendor file (*.icd) or one library",
            )
            .notes(one_value_only(&registration.library))
            .notes(overridden(&examination.vendors))
            .help(format!("correct {variable}, or `unset {variable}`")),
        _ => start
            .notes(origin(driver).filter(|_| is_elsewhere))
            .notes(words.notes)
            .help(format!("{help}, or {disable}")),
    };
    if driver.run.stop.is_some() {
        problem.class = FaultClass::Wrong;
    }
    Some(problem)
}
