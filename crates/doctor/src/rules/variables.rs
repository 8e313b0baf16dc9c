//! Environment variables that do nothing, do harm, or are needed.

use super::draft::{Draft, Reason, Weight, page};
use super::loader;
use crate::Examination;
use crate::examination::Driver;
use crate::family::Family;
use crate::loader::{LoaderFile, Make};
use crate::machine::Gpu;
use crate::packages::Part;
use crate::remedy::{Remedy, USUAL_PATH};

page! {
    /// A variable is set that this loader does not read, or cannot act on.
    ///
    /// `OPENCL_VENDOR_PATH` and `OCL_ICD_DEFAULT_PLATFORM` are ocl-icd's alone. `OCL_ICD_FILENAMES`
    /// belongs to the Khronos loader and the newest ocl-icd. Older loaders, CUDA's among them, know no
    /// `OPENCL_LAYERS`. `OCL_ICD_VENDORS` overrules `OPENCL_VENDOR_PATH`.
    VARIABLE_IGNORED = "variable-ignored"
}

page! {
    /// Mesa's Rusticl has no device until `RUSTICL_ENABLE` names a Mesa driver.
    ///
    /// Use `iris` for Intel GPUs, `radeonsi` for AMD, `nouveau` for NVIDIA and `llvmpipe` for the
    /// CPU, with commas between them. Some distributions enable a few by default.
    RUSTICL_NOT_ENABLED = "rusticl-not-enabled", CL_DEVICE_NOT_FOUND
}

page! {
    /// A driver fails, or shows no device, because of an environment variable.
    ///
    /// The doctor tried the driver again with that one variable changed, and it did better.
    /// `CUDA_VISIBLE_DEVICES` and `ROCR_VISIBLE_DEVICES` hide GPUs from OpenCL too; a batch system
    /// sets them to the GPUs that the job asked for.
    VARIABLE_BREAKS_DRIVER = "variable-breaks-driver", CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR
}

pub fn ignored(examination: &Examination) -> Vec<Draft> {
    // Of a library that is no loader at all, there is a finding of its own.
    let Some(loader) = examination
        .loader
        .as_ref()
        .filter(|loader| loader.make != Make::Driver)
    else {
        return Vec::new();
    };
    let environment = &examination.environment;
    let read_by_some = [
        ("OCL_ICD_VENDORS", "use a loader that reads it"),
        (
            "OCL_ICD_FILENAMES",
            "write each library's path in a vendor file (NAME.icd), and set OCL_ICD_VENDORS to their folder",
        ),
        ("OPENCL_VENDOR_PATH", "set OCL_ICD_VENDORS instead"),
        (
            "OPENCL_LAYERS",
            "use ocl-icd 2.3 or later, or a recent Khronos loader",
        ),
    ];
    let is_ignored =
        |(name, _): &(&str, &str)| environment.filled(name).is_some() && !loader.reads(name);
    let draft = |(name, help): (&str, &str)| {
        let message = format!(
            "{} is ignored: the loader {} does not read it",
            environment.spell(name),
            loader.describe()
        );
        let able = examination
            .hidden_loaders
            .iter()
            .find(|other| other.reads(name));
        let libraries = environment
            .list(name)
            .into_iter()
            .filter(|_| name == "OCL_ICD_FILENAMES");
        let absent = libraries.filter(|library| examination.search_path.locate(library).is_none());
        Draft::new(&VARIABLE_IGNORED, Weight::Warning, message)
            .notes(absent.map(|library| format!("{} does not exist either", library.display())))
            .help(able.map_or(help.into(), loader::prefer))
    };
    let unread = read_by_some.into_iter().filter(is_ignored).map(draft);
    unread
        .chain(overruled(examination, loader))
        .chain(default_platform(examination, loader))
        .chain(misspelt(examination))
        .collect()
}

fn overruled(examination: &Examination, loader: &LoaderFile) -> Option<Draft> {
    const NAME: &str = "OPENCL_VENDOR_PATH";
    let vendors = &examination.vendors;
    let value = examination
        .environment
        .filled(NAME)
        .filter(|_| loader.reads(NAME))?;
    if vendors.chosen_by == Some(NAME) || !vendors.place.is_dir() || vendors.place == value {
        return None;
    }
    let spell = |name| examination.environment.spell(name);
    let message = format!(
        "{} is ignored: {} overrules it",
        spell(NAME),
        spell("OCL_ICD_VENDORS")
    );
    Some(Draft::new(&VARIABLE_IGNORED, Weight::Warning, message).help("unset one of them"))
}

fn default_platform(examination: &Examination, loader: &LoaderFile) -> Option<Draft> {
    const NAME: &str = "OCL_ICD_DEFAULT_PLATFORM";
    let value = examination
        .environment
        .get(NAME)
        .filter(|_| loader.reads(NAME))?;
    let registered = examination
        .drivers
        .iter()
        .filter(|driver| driver.is_registered());
    let listed = |d: &Driver| {
        d.same_as
            .map_or(d, |first| &examination.drivers[first])
            .run
            .seen
            .platforms
            .len()
    };
    let last = registered.map(listed).sum::<usize>().checked_sub(1)?;
    if value
        .to_string_lossy()
        .parse()
        .is_ok_and(|index: usize| index <= last)
    {
        return None;
    }
    let message = format!(
        "{} names no platform: they are numbered from 0 to {last}",
        examination.environment.spell(NAME)
    );
    let draft = Draft::new(&VARIABLE_IGNORED, Weight::Warning, message)
        .note("calls that pass NULL for the platform fail with CL_INVALID_PLATFORM (-32)");
    Some(draft.help(format!("`unset {NAME}`")))
}

fn misspelt(examination: &Examination) -> Vec<Draft> {
    let known = [
        "OCL_ICD_VENDORS",
        "OCL_ICD_FILENAMES",
        "OPENCL_VENDOR_PATH",
        "OPENCL_LAYERS",
        "RUSTICL_ENABLE",
    ];
    let draft = |name: &str| {
        let meant = known
            .iter()
            .find(|known| strsim::damerau_levenshtein(name, known) == 1)?;
        let message = format!("{name} is set, but nothing reads it: likely {meant} was meant");
        let draft = Draft::new(&VARIABLE_IGNORED, Weight::Warning, message)
            .help(format!("set {meant} instead"));
        examination
            .environment
            .get(meant)
            .is_none()
            .then_some(draft)
    };
    examination
        .environment
        .relevant()
        .filter_map(draft)
        .collect()
}

pub fn reason(examination: &Examination, driver: &Driver) -> Option<Reason> {
    let spell = |name| examination.environment.spell(name);
    let (because, help) = match &driver.cure {
        Some(Remedy::Unset(name)) => (
            format!(
                "the cause is {}, for without it that does not happen",
                spell(name)
            ),
            format!("correct it, or `unset {name}`"),
        ),
        Some(Remedy::UsualPath) => (
            format!(
                "PoCL runs the linker (ld), which {} does not lead to",
                spell("PATH")
            ),
            format!("add the system's folders (`export PATH=\"$PATH:{USUAL_PATH}\"`)"),
        ),
        _ => return rusticl(examination, driver).or_else(|| linker(examination, driver)),
    };
    Some(Reason::new(&VARIABLE_BREAKS_DRIVER, because, help))
}

fn linker(examination: &Examination, driver: &Driver) -> Option<Reason> {
    let printed = &driver.run.printed;
    let lacks_linker =
        driver.family() == Some(Family::Pocl) && printed.contains("unable to execute command");
    let because = "PoCL likely cannot run the linker (ld)".to_owned();
    lacks_linker.then(|| {
        Reason::new(
            &super::device::DEVICE_FAILS,
            because,
            examination.install(Part::Linker),
        )
    })
}

/// The Mesa driver that goes with a GPU's kernel module.
pub fn mesa_driver(gpu: &Gpu) -> Option<&'static str> {
    Some(match gpu.module.as_deref()? {
        "i915" | "xe" => "iris",
        "amdgpu" | "radeon" => "radeonsi",
        "nouveau" => "nouveau",
        _ => return None,
    })
}

fn rusticl(examination: &Examination, driver: &Driver) -> Option<Reason> {
    const NAME: &str = "RUSTICL_ENABLE";
    let run = &driver.run;
    let is_rusticl = run
        .seen
        .platforms
        .iter()
        .any(|platform| platform.identity.name == "rusticl");
    if !is_rusticl || run.stop.is_some() || run.devices().next().is_some() {
        return None;
    }
    let mut fitting: Vec<_> = examination
        .machine
        .gpus
        .iter()
        .filter_map(mesa_driver)
        .collect();
    fitting.dedup();
    let help = match fitting.is_empty() {
        true => format!("to run it on the CPU, `export {NAME}=llvmpipe`"),
        false => format!("`export {NAME}={}`", fitting.join(",")),
    };
    fitting.extend(["llvmpipe", "lp", "swrast"]);
    let (because, weight) = match examination
        .environment
        .filled(NAME)
        .map(|value| value.to_string_lossy())
    {
        None => (format!("{NAME} is not set"), Weight::Idle),
        Some(value)
            if fitting
                .iter()
                .any(|name| value.split(',').any(|item| item == *name)) =>
        {
            return None;
        }
        Some(value) => (
            format!("{NAME}={value} selects nothing that this machine has"),
            Weight::Loss,
        ),
    };
    Some(Reason {
        weight,
        ..Reason::new(&RUSTICL_NOT_ENABLED, because, help)
    })
}
