use super::prelude::*;
use crate::libraries::{self, Defect, has_slash};
use crate::vendors::NamedBy;
use std::path::PathBuf;

page! {
    /// The library that a vendor file, the registry or a variable names does not exist.
    ///
    /// The driver was removed or upgraded and left its vendor file or entry behind, or it lies in a folder that
    /// the system does not search. The loader skips it without a word.
    "library-missing", [CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the defect of a link that stands in the library's place.
pub struct LibraryMissing<'a>(&'a Examination, &'a Driver, Option<&'a Defect>);

pub fn check<'a>(
    examination: &'a Examination,
    library: &'a Driver,
    defect: Option<&'a Defect>,
) -> Option<LibraryMissing<'a>> {
    let is_missing = library.file.is_none() && library.run.seen.refusal.is_some()
        || matches!(defect, Some(Defect::Absent | Defect::DanglingLink(_)));
    is_missing.then_some(LibraryMissing(examination, library, defect))
}

impl Rule for LibraryMissing<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, library, defect) = self;
        let reinstall = advice::reinstall(examination, library);
        if let Some(defect) = defect {
            return Diagnosis::new(defect_of_file(examination.system(), defect)).help(reinstall);
        }
        let name = &library.registration.library;
        let (text, absent) = (name.to_string_lossy(), Diagnosis::new("does not exist"));
        let is_windows = examination.system() == System::Windows;
        let diagnosis = match () {
            () if is_windows && text.contains(['%', '"']) => absent.note("a loader neither expands environment variables nor drops quotes: write the plain, full path"),
            () if is_windows && !has_slash(name) => Diagnosis::new("is not found").note("it is not in Windows's own folders or in PATH"),
            () if is_windows => absent,
            () if !has_slash(name) => Diagnosis::new("is not found").note("it is not in LD_LIBRARY_PATH, the ldconfig cache or the system's library folders"),
            () if text.starts_with('~') || text.contains('$') => absent.note("a loader expands neither ~ nor environment variables: write the full path"),
            () if name.is_relative() => absent.note("a relative path counts from the program's working folder, not from the vendor file: write the absolute path"),
            () => absent,
        };
        let diagnosis = diagnosis.notes(one_value_only(name).filter(|_| !is_windows));
        let Some(found) = elsewhere(examination, library) else {
            return diagnosis.help(reinstall);
        };
        let (path, file) = (found.display(), library.registration.file());
        let help = match file.map(|it| advice::write_vendor_file(it, &found)) {
            Some(command) => format!("name that one (`{command}`)"),
            None if let NamedBy::Key(key) = library.registration.named_by => {
                format!("name that one ({})", advice::write_entry(key, &found))
            }
            None if matches!(library.registration.named_by, NamedBy::Adapter(_)) => reinstall,
            None => format!("name {path} instead"),
        };
        diagnosis.note(format!("{path} exists")).help(help)
    }
}

/// The library under another path or version.
fn elsewhere(examination: &Examination, library: &Driver) -> Option<PathBuf> {
    let (search_path, wanted) = (&examination.search_path, &library.registration.library);
    let name = Path::new(wanted.file_name()?);
    let vendor_file = library.registration.file().into_iter();
    let near = vendor_file.flat_map(|it| it.ancestors().skip(1).take(4));
    let near = near.chain([Path::new(".")]);
    let near = near.flat_map(|it| [it.join(wanted), it.join(name), it.join("lib").join(name)]);
    let family = library.family().into_iter();
    let usual = family.flat_map(|it| it.facts().folders);
    let usual = usual.flat_map(|folder| search_path.all(Path::new(folder).join(name)));
    let mut candidates = near.chain(usual).chain(search_path.all(name));
    match candidates.find(|it| search_path.inspect(it).is_ok()) {
        Some(same) => Some(libraries::real(&same)),
        None => search_path.other_versions(wanted).pop(),
    }
}
