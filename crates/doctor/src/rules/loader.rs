//! The loader itself.

use super::draft::{Draft, Weight, during, page, printed, quoted};
use super::library;
use crate::Examination;
use crate::examination::Driver;
use crate::libraries::has_slash;
use crate::loader::{LoaderFile, Make};
use crate::packages::Part;

page! {
    /// No OpenCL loader is installed where the dynamic linker looks.
    ///
    /// Programs link against `libOpenCL.so.1`, a small library that finds the drivers. Drivers do
    /// not always bring it along. The doctor still tries each registered driver directly.
    LOADER_MISSING = "loader-missing"
}

page! {
    /// The `libOpenCL.so.1` that is found first cannot be used, or fails with drivers that work.
    ///
    /// It may be damaged, lack a library or be a stub that is only for linking. Such a file often
    /// comes from an SDK's folder in `LD_LIBRARY_PATH`.
    LOADER_BROKEN = "loader-broken"
}

page! {
    /// One loader is found before another.
    ///
    /// CUDA, ROCm, oneAPI and conda each ship a `libOpenCL.so.1`. It is harmless as long as it finds
    /// your drivers, but loaders differ: some lack the calls of newer OpenCL versions, ignore
    /// `OPENCL_LAYERS`, or read another vendors folder.
    LOADER_HIDDEN = "loader-hidden"
}

pub fn check(examination: &Examination) -> Option<Draft> {
    match &examination.loader {
        Some(loader)
            if examination
                .drivers
                .iter()
                .any(|driver| is_hollow(examination, driver)) =>
        {
            let message = format!(
                "the loader {} lists no platform and reads no vendor files: it is likely a stub",
                loader.path.display()
            );
            Some(Draft::new(&LOADER_BROKEN, Weight::Fatal, message).help(replace(examination)))
        }
        Some(loader) => hidden(examination, loader),
        None => Some(unusable(examination)),
    }
}

/// Whether this stands for a library under the loader's name that has nothing to offer.
pub fn is_hollow(examination: &Examination, driver: &Driver) -> bool {
    let is_empty = driver.run.stop.is_none() && driver.run.seen.platforms.is_empty();
    examination.make_of_loader() == Make::Driver && driver.is_registered() && is_empty
}

fn unusable(examination: &Examination) -> Draft {
    let opening = &examination.opening;
    let name = &opening.registration.library;
    let Some(file) = &opening.file else {
        let others = examination.search_path.other_versions(name);
        let message = format!("there is no OpenCL loader: {} is not found", name.display());
        return Draft::new(&LOADER_MISSING, Weight::Fatal, message)
            .notes(
                others
                    .iter()
                    .map(|other| format!("{} has another name", other.display())),
            )
            .help(examination.install(Part::Loader));
    };
    let run = &opening.run;
    let (fault, notes) = match (library::fault(examination, opening), run.stop) {
        (Some(fault), _) => (fault.what, fault.notes),
        (None, Some(stop)) => (format!("{stop} {}", during(run)), printed(run)),
        (None, None) => (
            "has no clGetPlatformIDs, so it is a stub or no loader at all".into(),
            Vec::new(),
        ),
    };
    let message = format!("the loader {} {fault}", file.display());
    Draft::new(&LOADER_BROKEN, Weight::Fatal, message)
        .notes(notes)
        .help(replace(examination))
}

/// How to get another loader than the one that is found.
pub fn replace(examination: &Examination) -> String {
    let folder = examination
        .opening
        .file
        .as_deref()
        .and_then(|file| file.parent());
    let listed = examination.environment.list("LD_LIBRARY_PATH");
    match (
        folder.filter(|folder| listed.iter().any(|item| item == folder)),
        &examination.hidden_loaders[..],
    ) {
        (Some(folder), [next, ..]) => {
            format!(
                "take {} out of LD_LIBRARY_PATH: it hides {}",
                folder.display(),
                next.describe()
            )
        }
        (None, [next, ..]) => prefer(next),
        (_, []) => examination.install(Part::Loader),
    }
}

pub fn prefer(loader: &LoaderFile) -> String {
    format!(
        "run the program on the other loader, {}, with `LD_PRELOAD={}`",
        loader.title(),
        quoted(&loader.path)
    )
}

fn hidden(examination: &Examination, loader: &LoaderFile) -> Option<Draft> {
    let next = examination.hidden_loaders.first()?;
    let mut drawbacks = Vec::new();
    if let (Some(own), Some(other)) = (loader.opencl, next.opencl)
        && own < other
    {
        drawbacks.push(format!("it lacks the calls after OpenCL {own}: a program that uses one stops with an undefined symbol"));
    }
    if loader.make == Make::Driver {
        drawbacks.push("it reads no vendor files, so no other driver can be seen".into());
    }
    let weight = if drawbacks.is_empty() {
        Weight::Note
    } else {
        Weight::Warning
    };
    if next.reads("OPENCL_LAYERS") && !loader.reads("OPENCL_LAYERS") {
        drawbacks.push("it ignores OPENCL_LAYERS".into());
    }
    if loader.make != Make::Driver && loader.folder != next.folder {
        let (own, other) = (loader.folder.display(), next.folder.display());
        drawbacks.push(format!("its vendors folder is {own}, not {other}"));
    }
    let is_chosen = has_slash(&examination.opening.registration.library);
    if is_chosen && drawbacks.is_empty() {
        return None;
    }
    let help = match weight {
        Weight::Note => format!("if that matters, {}", replace(examination)),
        _ => replace(examination),
    };
    let others: Vec<_> = examination
        .hidden_loaders
        .iter()
        .map(LoaderFile::describe)
        .collect();
    let message = format!(
        "the loader {} hides {}",
        loader.describe(),
        others.join(" and ")
    );
    Some(
        Draft::new(&LOADER_HIDDEN, weight, message)
            .notes(drawbacks)
            .help(help),
    )
}
