use super::prelude::*;
use crate::libraries::{Defect, exports, own_architecture};
use clwhy_sys::paths::file_name;
use std::path::PathBuf;

page! {
    /// A driver needs a library, a symbol or a symbol version that is not there.
    ///
    /// Either a package is missing, or an older copy of a library is found first. A conda
    /// environment's `libstdc++.so.6` in `LD_LIBRARY_PATH` often does that. On Windows the DLL
    /// is named from the driver's import table; it often belongs to the Visual C++ Redistributable.
    "library-dependency", [CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the driver's file, and the library that is lacking.
pub struct LibraryDependency<'a>(&'a Examination, &'a Path, String, Lack<'a>);

enum Lack<'a> {
    Version(&'a str),
    Symbol(&'a str),
    File,
    /// With the linker's complaint.
    Unloadable(&'a str),
    Unfit(Defect),
    /// A DLL is there, without this function.
    Function(String),
    /// A DLL that is loaded only when it is first called. This is the cause of another symptom.
    Delayed,
}

pub fn check<'a>(examination: &'a Examination, it: &'a Driver) -> Option<LibraryDependency<'a>> {
    let (file, refusal) = (it.file.as_deref()?, it.run.seen.refusal.as_deref()?);
    match examination.system() {
        System::Linux => from_message(examination, file, refusal),
        System::Windows => from_imports(examination, file),
    }
}

pub fn check_delayed<'a>(
    examination: &'a Examination,
    it: &'a Driver,
) -> Option<LibraryDependency<'a>> {
    // Some such DLLs are optional, so an empty platform is not put down to one.
    let has_failed = !it.run.is_clean() || it.run.seen.platforms.is_empty() && it.maker().is_none();
    let file = it
        .file
        .as_deref()
        .filter(|_| has_failed && it.run.seen.opened.is_some())?;
    let linkage = examination.search_path.inspect(file).ok()?;
    let is_missing = |name: &&PathBuf| examination.search_path.locate_for(&linkage, name).is_none();
    let name = linkage
        .delayed
        .iter()
        .find(is_missing)?
        .display()
        .to_string();
    Some(LibraryDependency(examination, file, name, Lack::Delayed))
}

/// Windows does not say which DLL or function it misses.
fn from_imports<'a>(examination: &'a Examination, file: &'a Path) -> Option<LibraryDependency<'a>> {
    let search_path = &examination.search_path;
    let fault = |subject: &Path, lack| {
        LibraryDependency(examination, file, subject.display().to_string(), lack)
    };
    let needs = search_path.needs(file);
    if let Some(unmet) = needs.iter().find(|it| it.found.is_none()) {
        return Some(fault(&unmet.name, Lack::File));
    }
    needs.iter().find_map(|need| {
        let found = need.found.as_deref()?;
        if let Err(defect) = search_path.inspect(found) {
            return Some(fault(found, Lack::Unfit(defect)));
        }
        let (exported, imported) = (
            exports(found)?,
            search_path.inspect(&need.by).ok()?.functions,
        );
        let is_lacking =
            |(from, name): &(PathBuf, String)| *from == need.name && !exported.contains(name);
        Some(fault(
            found,
            Lack::Function(imported.into_iter().find(is_lacking)?.1),
        ))
    })
}

/// Reads the messages of glibc's and musl's dynamic linkers.
fn from_message<'a>(
    examination: &'a Examination,
    file: &'a Path,
    refusal: &'a str,
) -> Option<LibraryDependency<'a>> {
    let between = |start, end| refusal.split_once(start)?.1.split(end).next();
    let (subject, complaint) = refusal.split_once(": ").unwrap_or(("", refusal));
    let subject = subject.trim_start_matches("Error loading shared library ");
    let version = between("version `", "'");
    let lack = match (version, between("undefined symbol: ", ",")) {
        (Some(version), _) => Lack::Version(version),
        (_, Some(symbol)) => Lack::Symbol(symbol),
        _ if Path::new(subject).file_name() == file.file_name() => return None,
        _ if complaint.contains("No such file") => Lack::File,
        // It is room that is lacking.
        _ if complaint.contains("failed to map") || complaint.contains("annot allocate") => {
            return None;
        }
        _ => Lack::Unloadable(complaint),
    };
    Some(LibraryDependency(examination, file, subject.into(), lack))
}

/// How to get a DLL, or a newer one.
fn get_dll(subject: &str) -> String {
    let name = file_name(subject.as_ref()).to_lowercase();
    match ["vcruntime", "msvcp", "msvcr", "vcomp", "concrt"]
        .iter()
        .any(|it| name.starts_with(it))
    {
        true => "install the newest Microsoft Visual C++ Redistributable for x64".into(),
        false => format!("install it again or put the right {name} beside it"),
    }
}

impl Rule for LibraryDependency<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, file, ref subject, ref lack) = *self;
        let system = examination.system();
        let (path, search_path) = (Path::new(subject), &examination.search_path);
        let diagnosis = Diagnosis::new(match lack {
            Lack::Version(it) => format!("needs the symbol version {it}, which {subject} lacks"),
            Lack::Symbol(it) => {
                format!("has the undefined symbol {it}: none of its dependencies defines it")
            }
            Lack::File => format!("needs {subject}, which is not found"),
            Lack::Unloadable(it) => format!("needs {subject}, which cannot be loaded: {it}"),
            Lack::Unfit(defect) => {
                format!("needs {subject}, which {}", defect_of_file(system, defect))
            }
            Lack::Function(it) => format!("needs the function {it}, which {subject} lacks"),
            Lack::Delayed => {
                format!("likely because {subject}, which it loads on first use, is not found")
            }
        });
        let is_searched = |it: &&Path| examination.environment.searches(it);
        let folder = path.parent().filter(is_searched);
        match (lack, folder.map(Path::display)) {
            (Lack::Version(_), Some(folder)) => diagnosis.help(format!(
                "update that library, or take {folder} out of LD_LIBRARY_PATH"
            )),
            (Lack::Version(_), None) => diagnosis
                .help("update that library, or install a build of the driver for this system"),
            (Lack::Symbol(_), _) => {
                diagnosis.help("install a build of the driver that matches this system's libraries")
            }
            (Lack::Unloadable(_), _) => diagnosis.help(format!(
                "install {subject} again, for {}",
                own_architecture(system)
            )),
            (Lack::Unfit(_) | Lack::Function(_) | Lack::Delayed, _) => {
                diagnosis.help(get_dll(subject))
            }
            (Lack::File, _) => {
                let what = match examination.find_package(&quoted(subject)) {
                    Some(search) => format!("the package that has {subject} ({search} names it)"),
                    None => subject.into(),
                };
                // The linker names only the first that is missing.
                let mut unmet = search_path.needs(file);
                unmet.retain(|it| it.found.is_none() && (it.by != file || it.name != path));
                let unmet = unmet.iter().map(|it| (it.by.display(), it.name.display()));
                let others = search_path.other_versions(path);
                let others = others.iter().map(|it| it.display());
                let help = match system {
                    System::Linux => {
                        format!("install {what}, or add its folder to LD_LIBRARY_PATH")
                    }
                    System::Windows => get_dll(subject),
                };
                diagnosis
                    .notes(unmet.map(|(by, name)| format!("{by} needs {name}, which is missing")))
                    .notes(others.map(|it| format!("there is {it}, but it is another version")))
                    .help(help)
            }
        }
    }
}
