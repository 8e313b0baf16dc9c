use super::prelude::*;
use crate::libraries::own_architecture;

page! {
    /// A driver needs a library, a symbol or a symbol version that is not there.
    ///
    /// Either a package is missing, or an older copy of a library is found first. A conda
    /// environment's `libstdc++.so.6` in `LD_LIBRARY_PATH` often does that.
    "library-dependency", [CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the driver's file, and the library that the dynamic linker speaks of.
pub struct LibraryDependency<'a>(&'a Examination, &'a Path, &'a str, Lack<'a>);

enum Lack<'a> {
    Version(&'a str),
    Symbol(&'a str),
    File,
    /// With the linker's complaint.
    Unloadable(&'a str),
}

/// Reads the messages of glibc's and musl's dynamic linkers.
pub fn check<'a>(examination: &'a Examination, it: &'a Driver) -> Option<LibraryDependency<'a>> {
    let (file, refusal) = (it.file.as_deref()?, it.run.seen.refusal.as_deref()?);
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
    Some(LibraryDependency(examination, file, subject, lack))
}

impl Rule for LibraryDependency<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, file, subject, ref lack) = *self;
        let (path, search_path) = (Path::new(subject), &examination.search_path);
        let diagnosis = Diagnosis::new(match lack {
            Lack::Version(it) => format!("needs the symbol version {it}, which {subject} lacks"),
            Lack::Symbol(it) => {
                format!("has the undefined symbol {it}: none of its dependencies defines it")
            }
            Lack::File => format!("needs {subject}, which is not found"),
            Lack::Unloadable(it) => format!("needs {subject}, which cannot be loaded: {it}"),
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
                own_architecture()
            )),
            (Lack::File, _) => {
                let what = match examination.find_package(&quoted(subject)) {
                    Some(search) => format!("the package that has {subject} ({search} names it)"),
                    None => subject.into(),
                };
                // The linker names only the first that is missing.
                let mut unmet = search_path.needs(file);
                unmet.retain(|it| !it.is_found && (it.by != file || it.name != path));
                let unmet = unmet.iter().map(|it| (it.by.display(), it.name.display()));
                let others = search_path.other_versions(path);
                let others = others.iter().map(|it| it.display());
                let help = format!("install {what}, or add its folder to LD_LIBRARY_PATH");
                diagnosis
                    .notes(unmet.map(|(by, name)| format!("{by} needs {name}, which is missing")))
                    .notes(others.map(|it| format!("there is {it}, but it is another version")))
                    .help(help)
            }
        }
    }
}
