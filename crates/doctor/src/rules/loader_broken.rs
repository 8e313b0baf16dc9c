use super::prelude::*;
use super::unloadable;
use crate::examination::{Culprit, Interference};

page! {
    /// The loader that is found first cannot be used, or fails with drivers that work.
    ///
    /// It may be damaged, lack a library or be a stub that is only for linking. Such a file often
    /// comes from an SDK's folder in `LD_LIBRARY_PATH`, or lies beside a program on Windows.
    "loader-broken", [], []
}

pub struct LoaderBroken<'a>(&'a Examination, Breakage<'a>);

enum Breakage<'a> {
    Unusable,
    Stub,
    Interferes(&'a Interference),
}

pub fn check(examination: &Examination) -> Option<LoaderBroken<'_>> {
    if examination.loader.is_none() {
        return Some(LoaderBroken(examination, Breakage::Unusable));
    }
    let is_stub = examination.drivers.iter().any(|it| examination.is_stub(it));
    is_stub.then_some(LoaderBroken(examination, Breakage::Stub))
}

pub fn check_together<'a>(all: &'a Examination, it: &'a Interference) -> Option<LoaderBroken<'a>> {
    matches!(it.culprit, Culprit::Loader).then_some(LoaderBroken(all, Breakage::Interferes(it)))
}

/// Khronos's loader takes paths from Windows in the system's code page, not in Unicode.
fn unspellable(examination: &Examination) -> Option<String> {
    let mut libraries = examination.registered().map(|it| &it.registration.library);
    let path = libraries.find(|it| !it.as_os_str().is_ascii())?.display();
    (examination.system() == System::Windows)
        .then(|| format!("the loader likely cannot spell {path} in this system's code page"))
}

impl Rule for LoaderBroken<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, defect) = self;
        let file = examination.opening.file.clone().unwrap_or_default();
        let file = file.display();
        let diagnosis = match defect {
            Breakage::Unusable => match unloadable::library(examination, &examination.opening) {
                Some(why) => {
                    Diagnosis::new(format!("the loader {file} {}", why.message)).notes(why.notes)
                }
                None => Diagnosis::new(format!(
                    "the loader {file} has no clGetPlatformIDs, so it is a stub or no loader at all"
                )),
            },
            Breakage::Stub => Diagnosis::new(format!(
                "the loader {file} lists no platform and reads no {}: it is likely a stub",
                sources(examination.system())
            )),
            Breakage::Interferes(interference) => Diagnosis::new(format!(
                "the drivers work when opened directly, but through the loader {} {}",
                examination.loader.iter().join(""),
                effect(interference)
            )),
        };
        match unspellable(examination).filter(|_| matches!(defect, Breakage::Interferes(_))) {
            Some(note) => diagnosis
                .note(note)
                .help("install that driver under a path of plain ASCII"),
            None => diagnosis.help(advice::replace_loader(examination)),
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
