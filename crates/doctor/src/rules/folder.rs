//! Drivers that nothing registers.

use super::draft::{Draft, Weight, origin, page, quoted, sudo};
use super::gpu;
use crate::Examination;
use crate::examination::Driver;
use crate::family::Family;
use crate::loader::{Make, USUAL_FOLDER};
use crate::packages::Part;
use crate::vendors::{self, Registration};
use std::io::ErrorKind;
use std::path::Path;

page! {
    /// The loader finds no vendor file, so it has no driver to load.
    ///
    /// A driver registers itself with a file `NAME.icd` in `/etc/OpenCL/vendors` that holds its
    /// library's name. `OCL_ICD_VENDORS`, and for ocl-icd `OPENCL_VENDOR_PATH`, replace that folder
    /// and do not add to it. A conda environment's loader reads that environment's own folder.
    NO_VENDOR_FILES = "no-vendor-files", CL_PLATFORM_NOT_FOUND_KHR
}

page! {
    /// A driver is installed, but no vendor file names it.
    ///
    /// This is the usual state of a container with an NVIDIA GPU: the runtime mounts
    /// `libnvidia-opencl.so.1` and leaves `/etc/OpenCL/vendors/nvidia.icd` to the image.
    DRIVER_UNREGISTERED = "driver-unregistered", CL_PLATFORM_NOT_FOUND_KHR
}

page! {
    /// This loader does not get to the vendor files that a variable points at.
    ///
    /// ocl-icd takes `OCL_ICD_VENDORS` as a folder or as one vendor file. The Khronos loader takes only
    /// a folder, and its older releases, the one in CUDA 12 and 13 included, find nothing there unless
    /// the value ends in a slash. A folder with a slash at its end suits them all.
    VENDORS_NOT_REACHED = "vendors-not-reached", CL_PLATFORM_NOT_FOUND_KHR
}

pub fn check(examination: &Examination) -> Vec<Draft> {
    let installed = examination
        .drivers
        .iter()
        .filter(|driver| !driver.is_registered());
    let is_useful = |driver: &&Driver| {
        driver.run.devices().next().is_some()
            || driver.family().is_some_and(|f| f.traits().maker.is_some())
    };
    let mut drafts: Vec<_> = installed
        .filter(is_useful)
        .filter_map(|d| unregistered(examination, d))
        .collect();
    drafts.extend(unreached(examination));
    let has_driver = examination.drivers.iter().any(Driver::is_registered);
    let is_misnamed = examination
        .vendors
        .passed_over
        .iter()
        .any(super::vendor_file::names_library);
    if drafts.is_empty() && !has_driver && !is_misnamed {
        drafts.push(empty(examination));
    }
    drafts
}

fn unreached(examination: &Examination) -> Option<Draft> {
    let vendors = &examination.vendors;
    let is_lost = |lost: &Registration| {
        !vendors
            .registrations
            .iter()
            .any(|other| other.library == lost.library)
    };
    let variable = vendors
        .chosen_by
        .filter(|_| vendors.unreached.iter().any(is_lost))?;
    let (flaw, folder) = match vendors.unlistable {
        Some(_) => (
            "is a file, where it takes only a folder",
            vendors.place.parent()?,
        ),
        None => ("lacks the trailing slash that it needs", &*vendors.place),
    };
    let (loader, value) = (
        examination.loader.as_ref()?.describe(),
        examination.environment.spell(variable),
    );
    let message = format!(
        "the loader {loader} does not read {}: {value} {flaw}",
        names(&vendors.unreached)
    );
    let help = format!("`export {variable}={}`", quoted(folder.join("")));
    Some(Draft::new(&VENDORS_NOT_REACHED, Weight::Loss, message).help(help))
}

/// Whether a finding here already accounts for this driver's absence.
pub fn is_unreached(examination: &Examination, family: Option<Family>) -> bool {
    let mut unreached = examination.vendors.unreached.iter();
    unreached.any(|registration| Family::of(registration.meant()) == family)
}

/// What the vendors folder is and lacks, as a sentence.
fn emptiness(examination: &Examination) -> String {
    let vendors = &examination.vendors;
    let state = match vendors.unlistable {
        None => "has no vendor file (*.icd)".into(),
        Some(ErrorKind::NotFound) => "does not exist".into(),
        Some(ErrorKind::NotADirectory) => "is a file, where this loader takes only a folder".into(),
        Some(error) => format!("cannot be read ({error})"),
    };
    match vendors.chosen_by {
        Some(variable) if vendors.place.as_os_str().is_empty() => {
            format!(
                "{variable} is set but empty, which this loader takes as a vendors folder with no name"
            )
        }
        Some(variable) => format!(
            "the vendors folder {}, set by {variable}, {state}",
            vendors.place.display()
        ),
        None => format!("the vendors folder {} {state}", vendors.place.display()),
    }
}

fn names(registrations: &[Registration]) -> String {
    let files = registrations.iter().filter_map(|r| r.file()?.file_name());
    files
        .map(|name| name.to_string_lossy())
        .collect::<Vec<_>>()
        .join(", ")
}

/// What a variable keeps the loader from reading, as a note.
pub fn overridden(examination: &Examination) -> Option<String> {
    let vendors = &examination.vendors;
    let folder = vendors.overridden.first()?.file()?.parent()?.display();
    Some(format!(
        "{} replaces {folder}, which has {}",
        vendors.chosen_by?,
        names(&vendors.overridden)
    ))
}

pub fn use_usual_folder(examination: &Examination) -> String {
    match examination.uses_conda() {
        true => {
            "let conda's loader see them (`conda install -c conda-forge ocl-icd-system`)".into()
        }
        false => format!("`export OCL_ICD_VENDORS={USUAL_FOLDER}/`"),
    }
}

fn empty(examination: &Examination) -> Draft {
    let vendors = &examination.vendors;
    let place = quoted(&vendors.place);
    let message = format!("no OpenCL driver is registered: {}", emptiness(examination));
    let draft = Draft::new(&NO_VENDOR_FILES, Weight::Loss, message).notes(overridden(examination));
    let systems = &vendors.foreign;
    let below = vendors
        .passed_over
        .iter()
        .filter_map(Registration::file)
        .chain([&*vendors.place.join("etc/OpenCL/vendors")])
        .find(|folder| !vendors::folder(folder, Make::OclIcd).0.is_empty())
        .map(Path::to_owned);
    match (vendors.chosen_by, below) {
        _ if vendors.unlistable == Some(ErrorKind::PermissionDenied) => draft.help(format!(
            "let everyone read it (`{}chmod a+rx {place}`)",
            sudo(&vendors.place)
        )),
        (_, Some(below)) => draft
            .note(format!(
                "there are vendor files in {}, but a loader does not look into subfolders",
                below.display()
            ))
            .help(format!(
                "name that folder (`export OCL_ICD_VENDORS={}`)",
                quoted(below.join(""))
            )),
        (Some(variable), _) if !vendors.overridden.is_empty() => draft.help(format!(
            "`unset {variable}`, or point it at a folder with vendor files"
        )),
        _ if !systems.is_empty() => {
            let help = use_usual_folder(examination);
            draft
                .note(format!(
                    "this loader does not read {USUAL_FOLDER}, which has {}",
                    names(systems)
                ))
                .help(help)
        }
        _ => match examination.machine.gpus.is_empty() {
            true => draft
                .note("no NVIDIA, AMD or Intel GPU is visible")
                .help(format!(
                    "to run on the CPU, {}",
                    examination.install(Part::Driver(Family::Pocl))
                )),
            false => {
                let gpus = examination.machine.gpus.iter();
                let mut advice: Vec<_> =
                    gpus.map(|found| gpu::advice(examination, found)).collect();
                advice.dedup();
                draft
                    .notes(
                        examination
                            .machine
                            .gpus
                            .iter()
                            .map(|gpu| format!("this machine has the {}", gpu.describe())),
                    )
                    .help(advice.join("; "))
            }
        },
    }
}

fn unregistered(examination: &Examination, driver: &Driver) -> Option<Draft> {
    let traits = driver.family()?.traits();
    let vendors = &examination.vendors;
    let library = &driver.registration.library;
    let message = format!(
        "{} is installed but not registered: no vendor file names {}",
        traits.title,
        library.display()
    );
    let gpus = examination
        .machine
        .gpus
        .iter()
        .filter(|gpu| Some(gpu.maker) == traits.maker);
    let is_served = traits
        .maker
        .is_some_and(|maker| gpu::is_served(examination, maker));
    let offered = driver
        .run
        .devices()
        .map(|device| match device.test.is_good() {
            true => format!("opened directly, it runs a kernel on {}", device.name),
            false => format!("opened directly, it lists {}", device.name),
        });
    let mut offered: Vec<_> = offered.collect();
    offered.dedup();
    let takes_files = vendors.place.is_dir() || vendors.chosen_by.is_none();
    let folder = if takes_files {
        &*vendors.place
    } else {
        Path::new(USUAL_FOLDER)
    };
    let (sudo, file) = (sudo(folder), quoted(folder.join(traits.vendor_file)));
    let command = format!(
        "{sudo}mkdir -p {} && echo {} | {sudo}tee {file}",
        quoted(folder),
        quoted(library)
    );
    let then = vendors
        .chosen_by
        .filter(|_| !takes_files)
        .map(|name| format!(" and `unset {name}`"));
    let without_root = match sudo {
        "" => "",
        _ => {
            "; without root, write that file in a folder of your own and set OCL_ICD_VENDORS to the folder, with a slash at its end"
        }
    };
    let weight = match () {
        () if is_served => Weight::Note,
        () if vendors.chosen_by.is_none() && gpu::has_hardware(examination, driver) => {
            Weight::LostGpu
        }
        () => Weight::Loss,
    };
    let draft = Draft::new(&DRIVER_UNREGISTERED, weight, message)
        .notes(
            vendors
                .registrations
                .is_empty()
                .then(|| emptiness(examination)),
        )
        .notes(
            gpus.take(1)
                .map(|gpu| format!("this machine has the {}", gpu.describe())),
        )
        .notes(origin(driver))
        .notes(offered)
        .help(format!(
            "register it (`{command}`){}{without_root}",
            then.unwrap_or_default()
        ));
    Some(draft)
}
