use super::prelude::*;
use crate::examination::Component;

page! {
    /// No OpenCL loader is installed where the system looks.
    ///
    /// Programs link against `libOpenCL.so.1`, or `OpenCL.dll` on Windows, a small library that finds the
    /// drivers. Drivers do not always bring it along. The doctor still tries each registered driver directly.
    "loader-missing", [], []
}

pub struct LoaderMissing<'a>(&'a Examination);

pub fn check(examination: &Examination) -> Option<LoaderMissing<'_>> {
    let is_missing = examination.loader.is_none() && examination.opening.file.is_none();
    is_missing.then_some(LoaderMissing(examination))
}

impl Rule for LoaderMissing<'_> {
    fn describe(&self) -> Diagnosis {
        let name = &self.0.opening.registration.library;
        let others = self.0.search_path.other_versions(name).into_iter();
        let message = format!("there is no OpenCL loader: {} is not found", name.display());
        Diagnosis::new(message)
            .notes(others.map(|it| format!("{} has another name", it.display())))
            .help(self.0.install(Component::Loader))
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
