use super::prelude::*;
use crate::libraries::real;
use crate::loader::{LoaderFile, LoaderKind};
use clwhy_sys::machine::Registry;
use std::path::PathBuf;

page! {
    /// A variable is set that this loader does not read, or cannot act on.
    ///
    /// `OPENCL_VENDOR_PATH` and `OCL_ICD_DEFAULT_PLATFORM` are ocl-icd's alone. `OCL_ICD_FILENAMES`
    /// belongs to the Khronos loader and the newest ocl-icd. Older loaders, CUDA's among them, know no
    /// `OPENCL_LAYERS`. `OCL_ICD_VENDORS` overrules `OPENCL_VENDOR_PATH`. On Windows no vendor files are
    /// read, and a program that runs as administrator ignores `OCL_ICD_FILENAMES` and `OPENCL_LAYERS`.
    "variable-ignored", [], []
}

/// The variables that only some loaders read, each with what to do where it is not read.
#[rustfmt::skip]
const READ_BY_SOME: [(&str, &str); 4] = [
    ("OCL_ICD_VENDORS", "use a loader that reads it"),
    ("OCL_ICD_FILENAMES", "write each library's path in a vendor file (NAME.icd), and set OCL_ICD_VENDORS to their folder"),
    (VENDOR_PATH, "set OCL_ICD_VENDORS instead"),
    ("OPENCL_LAYERS", "use ocl-icd 2.3 or later, or a recent Khronos loader"),
];
const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
const DEFAULT_PLATFORM: &str = "OCL_ICD_DEFAULT_PLATFORM";

/// With the variable's name.
pub struct VariableIgnored<'a>(&'a Examination, &'a str, Why<'a>);

enum Why<'a> {
    /// With the help.
    Unread(&'a LoaderFile, &'static str),
    Elevated,
    Overruled,
    NoSuchPlatform {
        last: usize,
    },
    Misspelt {
        meant: &'static str,
    },
}

pub fn check(examination: &Examination) -> Vec<VariableIgnored<'_>> {
    let (environment, vendors) = (&examination.environment, &examination.vendors);
    // Of a library that is no loader at all, there is a finding of its own.
    let loader = examination.loader.as_ref();
    let Some(loader) = loader.filter(|it| it.kind != LoaderKind::Driver) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    let mut add = |name, why| found.push(VariableIgnored(examination, name, why));
    for (name, help) in READ_BY_SOME {
        match environment.filled(name) {
            Some(_) if !loader.reads(name) => add(name, Why::Unread(loader, help)),
            Some(_) if examination.machine.is_elevated() && adds_library(examination, name) => {
                add(name, Why::Elevated)
            }
            _ => {}
        }
    }
    if let Some(value) = environment.filled(VENDOR_PATH)
        && loader.reads(VENDOR_PATH)
        && vendors.chosen_by != Some(VENDOR_PATH)
        && vendors.path.is_dir()
        && vendors.path != value
    {
        add(VENDOR_PATH, Why::Overruled);
    }
    let original = |it: &Driver| it.same_as.map(|first| &examination.drivers[first]);
    let listed = |it| original(it).unwrap_or(it).run.seen.platforms.len();
    let platforms: usize = examination.registered().map(listed).sum();
    if let Some(value) = environment.get(DEFAULT_PLATFORM)
        && loader.reads(DEFAULT_PLATFORM)
        && let Some(last) = platforms.checked_sub(1)
        && value.to_string_lossy().parse().unwrap_or(usize::MAX) > last
    {
        add(DEFAULT_PLATFORM, Why::NoSuchPlatform { last });
    }
    for name in environment.relevant() {
        let known = READ_BY_SOME.map(|it| it.0).into_iter();
        let is_near = |known: &&str| strsim::damerau_levenshtein(name, known) == 1;
        let meant = known.chain(["RUSTICL_ENABLE"]).find(is_near);
        if let Some(meant) = meant.filter(|it| environment.get(it).is_none()) {
            add(name, Why::Misspelt { meant });
        }
    }
    found
}

/// Whether the variable lists a library that the loader does not get in another way.
fn adds_library(examination: &Examination, name: &str) -> bool {
    let opened = examination.registered().chain(&examination.layers);
    let opened = Vec::from_iter(opened.filter_map(|it| it.file.as_deref()).map(real));
    let is_opened = |it: &PathBuf| {
        examination
            .search_path
            .locate(it)
            .is_some_and(|it| opened.contains(&real(&it)))
    };
    !examination.environment.list(name).iter().all(is_opened)
}

/// What does on Windows what this variable should.
fn use_registry(examination: &Examination, name: &str) -> String {
    let key = if name == "OPENCL_LAYERS" {
        Registry::LAYERS
    } else {
        Registry::VENDORS
    };
    let listed = examination.environment.list(name).into_iter();
    let mut files = listed.filter_map(|it| examination.search_path.locate(&it));
    match files.find(|it| examination.search_path.inspect(it).is_ok()) {
        Some(file) => format!(
            "name the DLL in the registry ({})",
            advice::write_entry(key, &file)
        ),
        None => format!("name the DLL in {key}"),
    }
}

impl Rule for VariableIgnored<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, name, why) = self;
        let environment = &examination.environment;
        let setting = environment.spell(name);
        let vendors = environment.spell("OCL_ICD_VENDORS");
        match *why {
            Why::Unread(loader, help) => {
                let able = examination.hidden_loaders.iter().find(|it| it.reads(name));
                let mut absent = environment.list(name);
                absent.retain(|it| {
                    *name == "OCL_ICD_FILENAMES" && examination.search_path.locate(it).is_none()
                });
                let note = |it: &PathBuf| format!("{} does not exist either", it.display());
                let message = format!("{setting} is ignored: the loader {loader} does not read it");
                Diagnosis::new(message)
                    .notes(absent.iter().map(note))
                    .help(match (able, examination.system()) {
                        (Some(able), _) => advice::prefer(examination, able),
                        (None, System::Linux) => help.into(),
                        (None, System::Windows) => use_registry(examination, name),
                    })
            }
            Why::Elevated => Diagnosis::new(format!("{setting} is ignored: the loader does not read it in a program that runs as administrator"))
                .help(format!("run the program as a normal user, or {}", use_registry(examination, name))),
            Why::Overruled => {
                Diagnosis::new(format!("{setting} is ignored: {vendors} overrules it"))
                    .help("unset one of them")
            }
            Why::NoSuchPlatform { last } => Diagnosis::new(format!(
                "{setting} names no platform: they are numbered from 0 to {last}"
            ))
            .note("calls that pass NULL for the platform fail with CL_INVALID_PLATFORM (-32)")
            .help(format!("`unset {name}`")),
            Why::Misspelt { meant } => Diagnosis::new(format!(
                "{name} is set, but nothing reads it: likely {meant} was meant"
            ))
            .help(format!("set {meant} instead")),
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Likely
    }
}
