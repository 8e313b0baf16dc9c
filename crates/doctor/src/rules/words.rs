//! Turns of phrase that several rules share.

use crate::examination::{Driver, Interference, Shortfall};
use crate::libraries::{Defect, own_architecture};
use crate::system::System;
use crate::trial::{LOADING, SeenDevice, Test, TrialRun};
use crate::vendors::{Registration, Vendors};
use clwhy_device::profile::bytes;
use clwhy_model::Diagnosis;
use clwhy_sys::machine::{Gpu, Machine, ProcessLimits, Registry};
use clwhy_sys::paths::file_name;
use itertools::Itertools;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;

/// A word as a shell takes it.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}

/// What goes before a command that changes this path.
pub fn sudo(path: &Path) -> &'static str {
    match ["/etc", "/usr", "/opt"].map(|top| path.starts_with(top)) {
        [false, false, false] => "",
        _ => "sudo ",
    }
}

/// `libpocl.so.2 (pocl.icd)`
pub fn title(driver: &Driver) -> String {
    let name = |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_owned();
    let library = name(driver.registration.meant()).display().to_string();
    match driver.registration.short_namer() {
        Some(namer) => format!("{library} ({namer})"),
        None => library,
    }
}

/// Where a library is, and what names it.
pub fn origin(driver: &Driver) -> Option<String> {
    let file = driver.file.as_ref()?.display();
    Some(match driver.registration.namer() {
        Some(namer) => format!("{namer} leads to {file}"),
        None => format!("the library is {file}"),
    })
}

/// Why the system did not open a trial's library.
pub fn linker_says(system: System, run: &TrialRun) -> Option<String> {
    let refusal = run.seen.refusal.as_ref()?;
    Some(match system {
        System::Linux => format!("the dynamic linker says: {refusal}"),
        System::Windows => format!("Windows says: {refusal}"),
    })
}

/// The last lines that a trial printed.
pub fn printed(run: &TrialRun) -> Vec<String> {
    const LINES: usize = 4;
    let lines = run.printed.lines().map(str::trim);
    let mut lines = Vec::from_iter(lines.filter(|it| !it.is_empty()).rev().take(LINES));
    lines.dedup();
    let note = |line| format!("it printed: {line:.300}");
    lines.iter().rev().map(note).collect()
}

/// How a trial was cut short, and in which step: `crashed with SIGSEGV in clFinish`.
pub fn how_stopped(run: &TrialRun) -> Option<String> {
    let stop = run.stop?;
    Some(match run.step.as_str() {
        LOADING => format!("{stop} while loading ({LOADING})"),
        "starting" => format!("{stop} before any OpenCL call"),
        step => format!("{stop} in {step}"),
    })
}

/// Continues a sentence whose subject is the file.
pub fn defect_of_file(system: System, defect: &Defect) -> String {
    let (library, format) = match system {
        System::Linux => ("an ELF shared library", "ELF"),
        System::Windows => ("a DLL", "PE"),
    };
    match defect {
        Defect::Absent => "does not exist".into(),
        Defect::DanglingLink(target) => {
            let target = target.display();
            format!("is a dangling symbolic link: its target {target} does not exist")
        }
        Defect::Unreadable(error) => format!("is not readable: {error}"),
        Defect::Folder => "is a folder (directory), not a file".into(),
        Defect::Special => "is not a regular file".into(),
        Defect::NotLibrary { size: 0, .. } => format!("is empty (0 bytes), not {library}"),
        Defect::NotLibrary { size, start } => {
            let kind = match str::from_utf8(start).map(|text| text.lines().next().unwrap_or("")) {
                _ if start.starts_with(b"MZ") && system == System::Linux => "a Windows DLL".into(),
                _ if start.starts_with(b"\x7fELF") && system == System::Windows => {
                    "a Linux library".into()
                }
                _ if start.starts_with(b"!<arch>") => "a static archive".into(),
                Ok(line) if !line.contains('\0') => format!("text that begins \"{line}\""),
                _ => "other data".into(),
            };
            format!("is not {library}: its {size} bytes are {kind}")
        }
        Defect::Foreign(built_for) => format!(
            "has the wrong architecture: it is built for {built_for}, and programs here are {}",
            own_architecture(system)
        ),
        Defect::Truncated { size } => {
            format!("is truncated or damaged: its {format} contents do not fit its {size} bytes")
        }
    }
}

/// Where a loader learns of drivers.
pub fn sources(system: System) -> &'static str {
    match system {
        System::Linux => "vendor files",
        System::Windows => "registry keys",
    }
}

/// A note for a value that looks like a list, where a loader takes one path.
pub fn one_value_only(value: &Path) -> Option<String> {
    let is_list = value.to_string_lossy().contains([':', ';', ',']);
    is_list.then(|| "this is taken as one path, not as a list".into())
}

pub fn vendor_files(registrations: &[Registration]) -> String {
    let files = registrations.iter().filter_map(Registration::file);
    files.map(file_name).join(", ")
}

/// What the vendors folder is and lacks, as a sentence.
pub fn emptiness(vendors: &Vendors) -> String {
    let folder = vendors.path.display();
    if vendors.path == Path::new(Registry::VENDORS) {
        return format!("neither a display adapter nor {folder} names a driver");
    }
    let state = match vendors.unlistable {
        None => "has no vendor file (*.icd)".into(),
        Some(ErrorKind::NotFound) => "does not exist".into(),
        Some(ErrorKind::NotADirectory) => "is a file, where this loader takes only a folder".into(),
        Some(error) => format!("cannot be read ({error})"),
    };
    match vendors.chosen_by {
        Some(variable) if vendors.path.as_os_str().is_empty() => format!(
            "{variable} is set but empty, which this loader takes as a vendors folder with no name"
        ),
        Some(variable) => format!("the vendors folder {folder}, set by {variable}, {state}"),
        None => format!("the vendors folder {folder} {state}"),
    }
}

/// What a variable keeps the loader from reading, as a note.
pub fn overridden(vendors: &Vendors) -> Option<String> {
    let folder = vendors.overridden.first()?.file()?.parent()?.display();
    let (variable, files) = (vendors.chosen_by?, vendor_files(&vendors.overridden));
    Some(format!("{variable} replaces {folder}, which has {files}"))
}

pub fn machine_has(gpu: &Gpu) -> String {
    format!("this machine has the {gpu}")
}

/// A note for a GPU driver whose hardware is not here.
pub fn absent_hardware(machine: &Machine, driver: &Driver) -> Option<String> {
    let maker = driver.maker().filter(|it| !machine.has_gpu_of(*it))?.name();
    Some(format!("no {maker} GPU is visible on this machine"))
}

/// The limit as a sentence, if there is one.
pub fn address_space(limits: &ProcessLimits) -> Option<String> {
    let (size, kib) = limits.address_space.map(|it| (bytes(it), it / 1024))?;
    Some(format!(
        "the address space is limited to {size} by `ulimit -v {kib}` (RLIMIT_AS)"
    ))
}

pub fn device_title(driver: &Driver, device: &SeenDevice) -> String {
    format!("{}, of the driver {},", device.name, title(driver))
}

/// What went wrong in a test that failed, to follow a device's name.
fn outcome(test: &Test) -> String {
    let failure = match test {
        Test::Failed { failure, .. } => failure,
        Test::Wrong(it) if it.by_kernel => return "a kernel gives wrong results on it".into(),
        _ => return "gives wrong results: a buffer does not read back what was written".into(),
    };
    let task = match failure.call.as_str() {
        "clCreateContext" => "create a context",
        "clCreateCommandQueue" => "create a command queue",
        "clCreateBuffer" => "create a buffer of 1024 bytes",
        "clEnqueueWriteBuffer" => "write a buffer",
        "clEnqueueReadBuffer" => "read a buffer",
        "clCreateProgramWithSource" | "clBuildProgram" | "clCreateKernel" => "build a kernel",
        _ => "launch a kernel",
    };
    match failure.status.is_success() {
        true => format!("cannot {task} ({failure} and returned NULL)"),
        false => format!("cannot {task} ({failure})"),
    }
}

/// Devices of one driver whose tests had the same result.
#[derive(Clone, Copy)]
pub struct FailedDevices<'a>(pub &'a Machine, pub &'a Driver, pub &'a [&'a SeenDevice]);

impl<'a> FailedDevices<'a> {
    pub fn test(self) -> &'a Test {
        &self.2[0].test
    }

    pub fn describe(&self, evidence: impl IntoIterator<Item = String>) -> Diagnosis {
        let Self(machine, driver, devices) = self;
        let (device, others) = (devices[0], &devices[1..]);
        let (subject, outcome) = (device_title(driver, device), outcome(&device.test));
        let names = others.iter().map(|it| &it.name).join(", ");
        let origin = origin(driver).map(|origin| match device.driver_version.as_str() {
            "" => origin,
            version => format!("{origin}, version {version}"),
        });
        let log = match machine.gpus.is_empty() || !device.is_gpu() {
            true => String::new(),
            false => format!(
                "look in {} for the kernel module's complaint, and ",
                System::of(machine).log()
            ),
        };
        Diagnosis::new(format!("{subject} is listed but {outcome}"))
            .notes(evidence)
            .notes(device.unavailable.then(|| "it says that it is not available: CL_DEVICE_AVAILABLE is false".into()))
            .notes((!others.is_empty()).then(|| format!("the same happens on {names}")))
            .notes(origin)
            .help(format!("{log}update or reinstall the driver; `clwhy doctor --markdown` writes a report for its vendor"))
    }
}

/// What goes wrong when drivers are loaded together, as a sentence.
pub fn effect(interference: &Interference) -> String {
    match (&interference.shortfall, how_stopped(&interference.run)) {
        (Shortfall::Failed(name, test), _) => format!("{name} fails: {}", outcome(test)),
        (Shortfall::Lost(name), _) => format!("the devices of the platform {name} are not listed"),
        (Shortfall::Stopped, Some(how)) => format!("the trial {how}"),
        (Shortfall::Stopped, None) => "the trial does not finish".into(),
    }
}
