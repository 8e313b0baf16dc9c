use super::prelude::*;
use crate::vendors::Registration;
use clwhy_sys::paths::file_name;

page! {
    /// A file in the vendors folder names a driver, but its own name does not end in `.icd`.
    ///
    /// Loaders read only `*.icd`, in lower case. A suffix such as `.disabled` or `.bak` is taken
    /// as deliberate while some device works.
    "vendor-file-name", [CL_PLATFORM_NOT_FOUND_KHR], []
}

const DELIBERATE: [&str; 9] = [
    "disabled", "off", "bak", "backup", "old", "orig", "save", "~", "dpkg",
];

/// With the file, and the library that it names.
pub struct VendorFileName<'a>(&'a Examination, &'a Path, &'a Path);

pub fn check(examination: &Examination) -> impl Iterator<Item = VendorFileName<'_>> {
    let registered = &examination.vendors.registrations;
    let is_lost = |lost: &Registration| registered.iter().all(|it| it.meant() != lost.meant());
    let passed_over = examination.vendors.passed_over.iter();
    let lost = passed_over.filter(move |it| it.names_library() && is_lost(it));
    lost.filter_map(|it| Some(VendorFileName(examination, it.file()?, it.meant())))
}

impl Rule for VendorFileName<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, file, library) = self;
        let (name, path, wrong) = (file_name(file), file.display(), quoted(file));
        let stem = name.split('.').next().filter(|it| !it.is_empty());
        let right = quoted(file.with_file_name(format!("{}.icd", stem.unwrap_or("driver"))));
        let variable = examination.vendors.chosen_by;
        let message = format!("the loader ignores {path}: a vendor file's name must end in .icd");
        Diagnosis::new(message)
            .note(format!("it names {}", library.display()))
            .notes(variable.map(|it| format!("{it} chooses this vendors folder")))
            .help(format!("rename it (`{}mv {wrong} {right}`)", sudo(file)))
    }

    fn class(&self) -> FaultClass {
        let name = file_name(self.1);
        let (_, suffix) = name.split_once('.').unwrap_or_default();
        let is_deliberate = DELIBERATE.iter().any(|word| suffix.contains(word));
        match is_deliberate && self.0.working_devices().count() > 0 {
            true => FaultClass::Harmless,
            false => FaultClass::Forbidden,
        }
    }
}
