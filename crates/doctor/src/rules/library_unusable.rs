use super::prelude::*;
use crate::libraries::{Defect, own_architecture};

page! {
    /// A driver's file exists, but the system cannot load it.
    ///
    /// It is for another architecture, is not a shared library, is cut short, or may not be read.
    "library-unusable", [CL_PLATFORM_NOT_FOUND_KHR], []
}

/// Without a defect, the file seems sound and the dynamic linker has refused it all the same.
pub struct LibraryUnusable<'a>(&'a Examination, &'a Driver, &'a Path, Option<&'a Defect>);

pub fn check<'a>(
    examination: &'a Examination,
    library: &'a Driver,
    defect: Option<&'a Defect>,
) -> Option<LibraryUnusable<'a>> {
    let fault = LibraryUnusable(examination, library, library.file.as_deref()?, defect);
    (defect.is_some() || library.run.seen.refusal.is_some()).then_some(fault)
}

impl Rule for LibraryUnusable<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, library, file, defect) = *self;
        let refusal = library.run.seen.refusal.as_deref().unwrap_or_default();
        let system = examination.system();
        // The dynamic linker begins with the file's name.
        let named = refusal.split_once(": ").filter(|_| system == System::Linux);
        let complaint = named.map_or(refusal, |it| it.1);
        let what = defect.map_or(format!("cannot be loaded: {complaint}"), |it| {
            defect_of_file(system, it)
        });
        Diagnosis::new(what).help(match defect {
            Some(Defect::Unreadable(_)) if system == System::Windows => {
                "let the group Users read and execute it, in its Security properties".into()
            }
            Some(Defect::Unreadable(_)) => advice::make_readable(file, "a+r"),
            Some(Defect::Foreign(_)) => {
                format!("install its build for {}", own_architecture(system))
            }
            Some(Defect::Folder) => "name the library's own file".into(),
            Some(_) if file.extension().is_some_and(|it| it == "icd") => {
                "name the library itself here, not its vendor file".into()
            }
            None if complaint.contains("executable stack") => {
                "update it, or run with `GLIBC_TUNABLES=glibc.rtld.execstack=2`".into()
            }
            None if complaint.contains("failed to map") => {
                "see that its file system is not mounted noexec".into()
            }
            _ => advice::reinstall(examination, library),
        })
    }
}
