//! A vendor file's name and contents.

use super::draft::{Draft, Weight, disable, origin, page, quoted, sudo, title};
use super::library;
use crate::Examination;
use crate::examination::Driver;
use crate::libraries::Defect;
use crate::loader::Make;
use crate::vendors::{Flaw, Registration};
use std::path::Path;

page! {
    /// A file in the vendors folder names a driver, but its own name does not end in `.icd`.
    ///
    /// Loaders read only `*.icd`, in lower case. A suffix such as `.disabled` or `.bak` is taken
    /// as deliberate while some device works.
    VENDOR_FILE_NAME = "vendor-file-name", CL_PLATFORM_NOT_FOUND_KHR
}

page! {
    /// A vendor file cannot be read, is empty, or holds more than a library's name.
    ///
    /// Loaders trim nothing but one line feed. A carriage return, a space, a byte order mark, quotes
    /// or a comment become part of the name, and the driver is skipped without a word. ocl-icd reads
    /// the first line; the Khronos loader reads the whole file, so even a blank second line spoils it.
    VENDOR_FILE_BROKEN = "vendor-file-broken", CL_PLATFORM_NOT_FOUND_KHR
}

page! {
    /// One driver is registered twice, so its devices are listed twice.
    ///
    /// A program that uses every device then runs twice on the same hardware, and platform numbers
    /// shift. Old vendor files that an upgrade left behind are the usual cause.
    DRIVER_DUPLICATE = "driver-duplicate"
}

pub fn check(examination: &Examination, driver: &Driver) -> Option<Draft> {
    let registration = &driver.registration;
    match (registration.file(), &registration.flaw) {
        (Some(file), Some(flaw)) => Some(broken(examination, driver, file, flaw)),
        (Some(file), None) if !registration.unread.is_empty() => {
            let unread = registration.unread.join(", ");
            let message = format!(
                "{} also names {unread}, but a loader reads only the first line",
                file.display()
            );
            Some(
                Draft::new(&VENDOR_FILE_BROKEN, Weight::Loss, message)
                    .help("give each library a vendor file of its own"),
            )
        }
        _ => duplicate(examination, driver),
    }
}

fn broken(examination: &Examination, driver: &Driver, file: &Path, flaw: &Flaw) -> Draft {
    let (sudo, path) = (sudo(file), quoted(file));
    let draft = |what: &str| {
        Draft::new(
            &VENDOR_FILE_BROKEN,
            if *flaw == Flaw::File(Defect::Special) {
                Weight::Fatal
            } else {
                Weight::Loss
            },
            format!("the vendor file {} {what}", file.display()),
        )
    };
    let fill = "write the name of the driver's library in it, on one line, or remove it";
    match flaw {
        Flaw::Blank => draft("is empty: it names no library").help(fill),
        Flaw::Binary => draft("is itself a library (ELF), not a text file with a library's name")
            .help("move the library elsewhere and write its path in the vendor file"),
        Flaw::Stray { what, meant } => {
            let is_there = examination.search_path.locate(Path::new(meant)).is_some();
            let taken = driver.registration.library.to_string_lossy();
            draft(&format!("has {what}, so the loader does not find {meant}"))
                .note(format!(
                    "the loader looks for a library named \"{}\"",
                    taken.chars().take(200).collect::<String>()
                ))
                .notes((!is_there).then(|| format!("{meant} is not found either")))
                .help(format!(
                    "leave only the name in it (`echo {} | {sudo}tee {path}`)",
                    quoted(meant)
                ))
        }
        Flaw::File(Defect::Absent) => {
            let variable = examination.vendors.chosen_by.unwrap_or("OCL_ICD_VENDORS");
            draft(&format!(
                "does not exist, and {variable} names nothing else"
            ))
            .notes(super::folder::overridden(examination))
            .notes(library::one_value_only(file))
            .help(format!("correct {variable}, or `unset {variable}`"))
        }
        Flaw::File(defect @ Defect::Unreadable(_)) => draft(&library::describe(defect))
            .help(format!("let everyone read it (`{sudo}chmod a+r {path}`)")),
        Flaw::File(defect) => draft(&library::describe(defect)).help(
            "remove it, or put in its place a text file with the name of the driver's library",
        ),
    }
}

fn duplicate(examination: &Examination, driver: &Driver) -> Option<Draft> {
    let (first, platform, notes) = match driver.same_as {
        // The Khronos loader skips a library that it already has.
        Some(_) if examination.make_of_loader() == Make::Khronos => return None,
        Some(first) => {
            let first = &examination.drivers[first];
            (
                first,
                &first.run.seen.platforms.first()?.identity,
                Vec::new(),
            )
        }
        None => {
            let devices = |d: &Driver| {
                d.run
                    .devices()
                    .map(|device| device.name.clone())
                    .collect::<Vec<_>>()
            };
            let platform = driver
                .run
                .stocked()
                .next()
                .filter(|_| driver.is_registered())?;
            let mut earlier = examination
                .drivers
                .iter()
                .take_while(|other| !std::ptr::eq(*other, driver));
            let first = earlier.find(|other| {
                other.run.stocked().any(|p| p.name == platform.name)
                    && devices(other) == devices(driver)
            })?;
            (
                first,
                platform,
                vec!["they are two copies or versions of one driver".to_owned()],
            )
        }
    };
    let (name, one, other) = (&platform.name, title(first), title(driver));
    let message = format!("the platform {name} is listed twice: {other} is a duplicate of {one}");
    let draft = Draft::new(&DRIVER_DUPLICATE, Weight::Warning, message)
        .notes(notes)
        .notes([first, driver].into_iter().filter_map(origin));
    Some(draft.help(format!("keep one; for the second, {}", disable(driver))))
}

/// Whether a file that the loader passes over would otherwise register a driver.
pub fn names_library(registration: &Registration) -> bool {
    let is_text = matches!(registration.flaw, None | Some(Flaw::Stray { .. }));
    let name = registration
        .meant()
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    is_text && name.contains(".so") && !name.contains(' ')
}

pub fn misnamed(examination: &Examination) -> Vec<Draft> {
    const DELIBERATE: [&str; 9] = [
        "disabled", "off", "bak", "backup", "old", "orig", "save", "~", "dpkg",
    ];
    let vendors = &examination.vendors;
    let is_registered = |r: &Registration| {
        vendors
            .registrations
            .iter()
            .any(|other| other.meant() == r.meant())
    };
    let lost = vendors
        .passed_over
        .iter()
        .filter(|r| names_library(r) && !is_registered(r));
    let draft = |registration: &Registration| {
        let file = registration.file()?;
        let name = file.file_name()?.to_string_lossy();
        let (stem, suffix) = name.split_once('.').unwrap_or((&name, ""));
        let is_deliberate = DELIBERATE.iter().any(|word| suffix.contains(word));
        let weight = if is_deliberate && examination.working_devices() > 0 {
            Weight::Note
        } else {
            Weight::Loss
        };
        let message = format!(
            "the loader ignores {}: a vendor file's name must end in .icd",
            file.display()
        );
        let right = file.with_file_name(format!(
            "{}.icd",
            if stem.is_empty() { "driver" } else { stem }
        ));
        let draft = Draft::new(&VENDOR_FILE_NAME, weight, message)
            .note(format!("it names {}", registration.meant().display()))
            .notes(
                vendors
                    .chosen_by
                    .map(|variable| format!("{variable} chooses this vendors folder")),
            )
            .help(format!(
                "rename it (`{}mv {} {}`)",
                sudo(file),
                quoted(file),
                quoted(right)
            ));
        Some(draft)
    };
    lost.filter_map(draft).collect()
}
