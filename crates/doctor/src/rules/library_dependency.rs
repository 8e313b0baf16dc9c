use super::prelude::*;
use crate::libraries::own_architecture;
use std::path::Path;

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
    let lack = match (
        between("version `", "'"),
        between("undefined symbol: ", ","),
    ) {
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
        match lack {
            Lack::Version(version) => {
                let help = match path
                    .parent()
                    .filter(|it| examination.environment.searches(it))
                {
                    Some(folder) => format!(
                        "update that library, or take {} out of LD_LIBRARY_PATH",
                        folder.display()
                    ),
                    None => "update that library, or install a build of the driver for this system"
                        .into(),
                };
                Diagnosis::new(format!(
                    "needs the symbol version {version}, which {subject} lacks"
                ))
                .help(help)
            }
            Lack::Symbol(symbol) => Diagnosis::new(format!(
                "has the undefined symbol {symbol}: none of its dependencies defines it"
            ))
            .help("install a build of the driver that matches this system's libraries"),
            Lack::File => {
                let what = match examination.find_package(&quoted(subject)) {
                    Some(search) => format!("the package that has {subject} ({search} names it)"),
                    None => subject.into(),
                };
                // The linker names only the first that is missing.
                let mut unmet = search_path.needs(file);
                unmet.retain(|it| !it.is_found && (it.by != file || it.name != path));
                let others = search_path.other_versions(path);
                Diagnosis::new(format!("needs {subject}, which is not found"))
                    .notes(unmet.iter().map(|it| {
                        format!(
                            "{} needs {}, which is missing",
                            it.by.display(),
                            it.name.display()
                        )
                    }))
                    .notes(
                        others.iter().map(|it| {
                            format!("there is {}, but it is another version", it.display())
                        }),
                    )
                    .help(format!(
                        "install {what}, or add its folder to LD_LIBRARY_PATH"
                    ))
            }
            Lack::Unloadable(complaint) => Diagnosis::new(format!(
                "needs {subject}, which cannot be loaded: {complaint}"
            ))
            .help(format!(
                "install {subject} again, for {}",
                own_architecture()
            )),
        }
    }
}
