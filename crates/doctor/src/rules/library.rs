//! Why the dynamic linker does not open a library, be it a driver, a layer or the loader.

use super::draft::{linker_says, page, quoted, sudo};
use crate::Examination;
use crate::examination::Driver;
use crate::libraries::{self, Defect, has_slash, own_architecture};
use crate::packages::Part;
use clwhy_model::Page;
use std::path::{Path, PathBuf};

page! {
    /// The library that a vendor file or a variable names does not exist.
    ///
    /// The driver was removed or upgraded and left its vendor file behind, or it lies in a folder that
    /// the dynamic linker does not search. The loader skips it without a word.
    LIBRARY_MISSING = "library-missing", CL_PLATFORM_NOT_FOUND_KHR
}

page! {
    /// A driver's file exists, but the dynamic linker cannot load it.
    ///
    /// It is for another architecture, is not a shared library, is cut short, or may not be read.
    LIBRARY_UNUSABLE = "library-unusable", CL_PLATFORM_NOT_FOUND_KHR
}

page! {
    /// A driver needs a library, a symbol or a symbol version that is not there.
    ///
    /// Either a package is missing, or an older copy of a library is found first. A conda
    /// environment's `libstdc++.so.6` in `LD_LIBRARY_PATH` often does that.
    LIBRARY_DEPENDENCY = "library-dependency", CL_PLATFORM_NOT_FOUND_KHR
}

pub struct Fault {
    pub page: &'static Page,
    /// Continues a sentence whose subject is the library.
    pub what: String,
    pub notes: Vec<String>,
    pub help: String,
}

impl Fault {
    fn new(page: &'static Page, what: String, help: String) -> Self {
        let notes = Vec::new();
        Self {
            page,
            what,
            notes,
            help,
        }
    }
}

pub fn fault(examination: &Examination, library: &Driver) -> Option<Fault> {
    if library.run.seen.opened.is_some() {
        return None;
    }
    let refusal = library.run.seen.refusal.as_deref();
    let Some(file) = &library.file else {
        return refusal.map(|_| missing(examination, library));
    };
    let mut fault = match libraries::inspect(file) {
        Err(defect) => return Some(defective(examination, library, file, &defect)),
        Ok(_) => refused(examination, library, file, refusal?),
    };
    fault.notes.extend(shadows(examination, file));
    fault.notes.extend(linker_says(&library.run));
    Some(fault)
}

fn reinstall(examination: &Examination, library: &Driver) -> String {
    match library.family() {
        Some(family) => examination.install(Part::Driver(family)),
        None => "install it again".into(),
    }
}

/// A note for a value that looks like a list, where a loader takes one path.
pub fn one_value_only(value: &Path) -> Option<String> {
    let is_list = value.to_string_lossy().contains([':', ';', ',']);
    is_list.then(|| "this is taken as one path, not as a list".into())
}

fn missing(examination: &Examination, library: &Driver) -> Fault {
    let name = &library.registration.library;
    let text = name.to_string_lossy();
    let mut fault = Fault::new(
        &LIBRARY_MISSING,
        "does not exist".into(),
        reinstall(examination, library),
    );
    if !has_slash(name) {
        fault.what = "is not found".into();
        fault.notes.push(
            "it is not in LD_LIBRARY_PATH, the ldconfig cache or the system's library folders"
                .into(),
        );
    } else if text.starts_with('~') || text.contains('$') {
        fault.notes.push(
            "a loader expands neither ~ nor environment variables: write the full path".into(),
        );
    } else if name.is_relative() {
        fault.notes.push("a relative path counts from the program's working folder, not from the vendor file: write the absolute path".into());
    }
    fault.notes.extend(one_value_only(name));
    if let Some(found) = elsewhere(examination, library) {
        fault.notes.push(format!("{} exists", found.display()));
        fault.help = match library.registration.file() {
            Some(file) => format!(
                "name that one (`echo {} | {}tee {}`)",
                quoted(found),
                sudo(file),
                quoted(file)
            ),
            None => format!("name {} instead", found.display()),
        };
    }
    fault
}

/// The library under another path or version.
fn elsewhere(examination: &Examination, library: &Driver) -> Option<PathBuf> {
    let wanted = &library.registration.library;
    let name = Path::new(wanted.file_name()?);
    let near = library
        .registration
        .file()
        .into_iter()
        .flat_map(|file| file.ancestors().skip(1).take(4));
    let near = near.chain([Path::new(".")]).flat_map(|folder| {
        [
            folder.join(wanted),
            folder.join(name),
            folder.join("lib").join(name),
        ]
    });
    let usual = library
        .family()
        .map_or(&[][..], |family| family.traits().folders)
        .iter();
    let usual = usual.flat_map(|folder| examination.search_path.all(Path::new(folder).join(name)));
    let mut candidates = near.chain(usual).chain(examination.search_path.all(name));
    let same = candidates
        .find(|path| libraries::inspect(path).is_ok())
        .map(|path| libraries::real(&path));
    same.or_else(|| examination.search_path.other_versions(wanted).pop())
}

/// Continues a sentence whose subject is the file.
pub fn describe(defect: &Defect) -> String {
    match defect {
        Defect::Absent => "does not exist".into(),
        Defect::DanglingLink(target) => format!(
            "is a dangling symbolic link: its target {} does not exist",
            target.display()
        ),
        Defect::Unreadable(error) => format!("is not readable: {error}"),
        Defect::Folder => "is a folder (directory), not a file".into(),
        Defect::Special => "is not a regular file".into(),
        Defect::NotElf { size: 0, .. } => "is empty (0 bytes), not an ELF shared library".into(),
        Defect::NotElf { size, start } => {
            let kind = match str::from_utf8(start).map(|text| text.lines().next().unwrap_or("")) {
                _ if start.starts_with(b"MZ") => "a Windows DLL".into(),
                _ if start.starts_with(b"!<arch>") => "a static archive".into(),
                Ok(line) if !line.contains('\0') => format!("text that begins \"{line}\""),
                _ => "other data".into(),
            };
            format!("is not an ELF shared library: its {size} bytes are {kind}")
        }
        Defect::Foreign(built_for) => {
            format!(
                "has the wrong architecture: it is built for {built_for}, and programs here are {}",
                own_architecture()
            )
        }
        Defect::Truncated { size } => {
            format!("is truncated or damaged: its ELF contents do not fit its {size} bytes")
        }
    }
}

fn defective(examination: &Examination, library: &Driver, file: &Path, defect: &Defect) -> Fault {
    let (page, help) = match defect {
        Defect::Absent | Defect::DanglingLink(_) => {
            (&LIBRARY_MISSING, reinstall(examination, library))
        }
        Defect::Unreadable(_) => (
            &LIBRARY_UNUSABLE,
            format!(
                "let everyone read it (`{}chmod a+r {}`)",
                sudo(file),
                quoted(file)
            ),
        ),
        Defect::Foreign(_) => (
            &LIBRARY_UNUSABLE,
            format!("install its build for {}", own_architecture()),
        ),
        Defect::Folder => (&LIBRARY_UNUSABLE, "name the library's own file".into()),
        _ if file.extension().is_some_and(|suffix| suffix == "icd") => (
            &LIBRARY_UNUSABLE,
            "name the library itself here, not its vendor file".into(),
        ),
        _ => (&LIBRARY_UNUSABLE, reinstall(examination, library)),
    };
    let mut fault = Fault::new(page, describe(defect), help);
    fault.notes.extend(linker_says(&library.run));
    fault.notes.extend(
        library
            .run
            .stop
            .map(|stop| format!("a process that loaded it {stop}")),
    );
    fault
}

/// Reads the messages of glibc's and musl's dynamic linkers.
fn refused(examination: &Examination, library: &Driver, file: &Path, refusal: &str) -> Fault {
    let between =
        |start: &str, end: &str| Some(refusal.split_once(start)?.1.split(end).next()?.to_owned());
    let (subject, complaint) = refusal.split_once(": ").unwrap_or(("", refusal));
    let dependency = |what, help| Fault::new(&LIBRARY_DEPENDENCY, what, help);
    if let Some(version) = between("version `", "'") {
        let folder = Path::new(subject).parent().unwrap_or(Path::new(""));
        let help = match examination
            .environment
            .list("LD_LIBRARY_PATH")
            .iter()
            .any(|item| item == folder)
        {
            true => format!(
                "update that library, or take {} out of LD_LIBRARY_PATH",
                folder.display()
            ),
            false => "update that library, or install a build of the driver for this system".into(),
        };
        return dependency(
            format!("needs the symbol version {version}, which {subject} lacks"),
            help,
        );
    }
    if let Some(symbol) = between("undefined symbol: ", ",") {
        let help = "install a build of the driver that matches this system's libraries".into();
        return dependency(
            format!("has the undefined symbol {symbol}: none of its dependencies defines it"),
            help,
        );
    }
    let subject = subject.trim_start_matches("Error loading shared library ");
    let is_own = Path::new(subject).file_name() == file.file_name();
    if complaint.contains("No such file") && !is_own {
        let mut needs = Vec::new();
        unmet(examination, file, &mut Vec::new(), &mut needs);
        let help = match examination.find_package(&quoted(subject)) {
            Some(search) => format!(
                "install the package that has {subject} ({search} names it), or add its folder to LD_LIBRARY_PATH"
            ),
            None => format!("install {subject}, or add its folder to LD_LIBRARY_PATH"),
        };
        let mut fault = dependency(format!("needs {subject}, which is not found"), help);
        let is_news = |(by, name): &&(PathBuf, PathBuf)| by != file || name != Path::new(subject);
        let note = |(by, name): &(PathBuf, PathBuf)| {
            format!(
                "{} needs {}, which is missing",
                by.display(),
                name.display()
            )
        };
        fault.notes.extend(needs.iter().filter(is_news).map(note));
        let others = examination.search_path.other_versions(Path::new(subject));
        fault.notes.extend(
            others
                .iter()
                .map(|other| format!("there is {}, but it is another version", other.display())),
        );
        return fault;
    }
    let is_for_want_of_room =
        complaint.contains("failed to map") || complaint.contains("annot allocate");
    match is_own || is_for_want_of_room {
        true => Fault::new(
            &LIBRARY_UNUSABLE,
            format!("cannot be loaded: {complaint}"),
            match complaint {
                _ if complaint.contains("executable stack") => {
                    "update it, or run with `GLIBC_TUNABLES=glibc.rtld.execstack=2`".into()
                }
                _ if complaint.contains("failed to map") => {
                    "see that its file system is not mounted noexec".into()
                }
                _ => reinstall(examination, library),
            },
        ),
        false => dependency(
            format!("needs {subject}, which cannot be loaded: {complaint}"),
            format!("install {subject} again, for {}", own_architecture()),
        ),
    }
}

/// Notes on dependencies for which `LD_LIBRARY_PATH` puts another file before the system's.
fn shadows(examination: &Examination, file: &Path) -> Vec<String> {
    let mut needed = Vec::new();
    unmet(examination, file, &mut needed, &mut Vec::new());
    let folders = examination.environment.list("LD_LIBRARY_PATH");
    let shadow = |name: &PathBuf| {
        let [first, second, ..] = &examination.search_path.all(name)[..] else {
            return None;
        };
        let is_listed = folders.iter().any(|folder| first.parent() == Some(folder));
        is_listed.then(|| {
            format!(
                "LD_LIBRARY_PATH puts {} before {}",
                first.display(),
                second.display()
            )
        })
    };
    needed.iter().filter_map(shadow).take(4).collect()
}

/// Every library that is needed and not found, with the one that needs it. The linker names only
/// the first.
fn unmet(
    examination: &Examination,
    file: &Path,
    visited: &mut Vec<PathBuf>,
    found: &mut Vec<(PathBuf, PathBuf)>,
) {
    let linkage = libraries::inspect(file).unwrap_or_default();
    for name in linkage.needed {
        if visited.contains(&name) {
            continue;
        }
        visited.push(name.clone());
        let own = linkage
            .run_path
            .iter()
            .map(|folder| folder.join(&name))
            .find(|path| path.exists());
        match own.or_else(|| examination.search_path.locate(&name)) {
            Some(path) => unmet(examination, &path, visited, found),
            None => found.push((file.to_owned(), name)),
        }
    }
}
