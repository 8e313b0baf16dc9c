use super::prelude::*;
use crate::libraries::Defect;
use crate::vendors::{FileFlaw, Registration};

page! {
    /// A vendor file cannot be read, is empty, or holds more than a library's name.
    ///
    /// Loaders trim nothing but one line feed. A carriage return, a space, a byte order mark, quotes
    /// or a comment become part of the name, and the driver is skipped without a word. ocl-icd reads
    /// the first line; the Khronos loader reads the whole file, so even a blank second line spoils it.
    "vendor-file-broken", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct VendorFileBroken<'a>(&'a Examination, &'a Path, &'a Registration);

pub fn check<'a>(examination: &'a Examination, driver: &'a Driver) -> Option<VendorFileBroken<'a>> {
    let it = &driver.registration;
    let is_broken = it.flaw.is_some() || !it.unread.is_empty();
    is_broken.then_some(VendorFileBroken(examination, it.file()?, it))
}

impl Rule for VendorFileBroken<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, file, registration) = self;
        let (path, unread) = (file.display(), registration.unread.join(", "));
        let it = |what: &str| Diagnosis::new(format!("the vendor file {path} {what}"));
        match &registration.flaw {
            None => Diagnosis::new(format!("{path} also names {unread}, but a loader reads only the first line"))
                .help("give each library a vendor file of its own"),
            Some(FileFlaw::Blank) => it("is empty: it names no library")
                .help("write the name of the driver's library in it, on one line, or remove it"),
            Some(FileFlaw::Binary) => it("is itself a library (ELF), not a text file with a library's name")
                .help("move the library elsewhere and write its path in the vendor file"),
            Some(FileFlaw::Stray { what, meant }) => {
                let is_there = examination.search_path.locate(meant.as_ref()).is_some();
                let taken = registration.library.to_string_lossy();
                let command = advice::write_vendor_file(file, meant.as_ref());
                it(&format!("has {what}, so the loader does not find {meant}"))
                    .note(format!("the loader looks for a library named \"{taken:.200}\""))
                    .notes((!is_there).then(|| format!("{meant} is not found either")))
                    .help(format!("leave only the name in it (`{command}`)"))
            }
            Some(FileFlaw::File(Defect::Absent)) => {
                let variable = examination.vendors.chosen_by.unwrap_or("OCL_ICD_VENDORS");
                it(&format!("does not exist, and {variable} names nothing else"))
                    .notes(overridden(&examination.vendors))
                    .notes(one_value_only(file))
                    .help(format!("correct {variable}, or `unset {variable}`"))
            }
            Some(FileFlaw::File(defect)) => it(&defect_of_file(System::Linux, defect)).help(match defect {
                Defect::Unreadable(_) => advice::make_readable(file, "a+r"),
                _ => "remove it, or put in its place a text file with the name of the driver's library".into(),
            }),
        }
    }

    fn class(&self) -> FaultClass {
        match self.2.flaw {
            Some(FileFlaw::File(Defect::Special)) => FaultClass::Wrong,
            _ => FaultClass::Forbidden,
        }
    }
}
