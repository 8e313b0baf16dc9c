//! Windows machines that exist only as data, and DLLs that are only headers and tables.

use super::*;
use crate::libraries::SearchPath;
use crate::vendors;
use clwhy_sys::machine::{Adapter, Entry, EntryData, Gpu, Maker, Pci, Registry};
use std::path::PathBuf;
use tempfile::TempDir;

const X64: u16 = 0x8664;
const X86: u16 = 0x14c;
const OLD_LOADER: [&str; 2] = [r"SOFTWARE\Khronos\OpenCL\Vendors", "clEnqueueFillBuffer"];
const NEW_LOADER: [&str; 6] = [
    OLD_LOADER[0],
    r"SOFTWARE\Khronos\OpenCL\Layers",
    "OpenCLDriverName",
    "OCL_ICD_FILENAMES",
    "OPENCL_LAYERS",
    "clCreateBufferWithProperties",
];

/// With one section, which imports one function from each of some DLLs and exports one.
fn dll_bytes(machine: u16, imports: &[(&str, &str)], export: &str) -> Vec<u8> {
    // The section has the same place in the file as in memory.
    const SECTION: usize = 0x200;
    const EXPORTS: usize = 0x300;
    let mut file = vec![0; 0x1000];
    let mut put = |at: usize, bytes: &[u8]| file[at..][..bytes.len()].copy_from_slice(bytes);
    let words =
        |all: &[usize]| Vec::from_iter(all.iter().flat_map(|it| (*it as u32).to_le_bytes()));
    put(0, b"MZ");
    put(0x3c, b"\x40\0\0\0PE\0\0");
    put(
        0x44,
        &words(&[1 << 16 | usize::from(machine), 0, 0, 0, 0xf0, 0x20b]),
    );
    put(0xc4, &words(&[16, EXPORTS, 0x100, SECTION, 0x100]));
    put(0x150, &words(&[0xe00, SECTION, 0xe00, SECTION]));
    put(
        EXPORTS + 16,
        &words(&[
            1,
            1,
            1,
            EXPORTS + 40,
            EXPORTS + 44,
            EXPORTS + 48,
            0xf00,
            EXPORTS + 52,
        ]),
    );
    put(EXPORTS + 52, export.as_bytes());
    for (index, (library, function)) in imports.iter().enumerate() {
        let own = 0x400 + index * 0x100;
        put(SECTION + index * 20, &words(&[own, 0, 0, own + 0x10, own]));
        put(own, &words(&[own + 0x80]));
        put(own + 0x10, library.as_bytes());
        put(own + 0x82, function.as_bytes());
    }
    file
}

struct Pc {
    drive: TempDir,
    registry: Registry,
    variables: Vec<(&'static str, PathBuf)>,
    loader: (&'static str, &'static [&'static str]),
}

const SYSTEMS: &str = "Windows/System32/OpenCL.dll";

impl Pc {
    fn new() -> Self {
        let drive = tempfile::tempdir().unwrap();
        let registry = Registry {
            system_folder: drive.path().join("Windows/System32"),
            ..Registry::default()
        };
        Self {
            drive,
            registry,
            variables: Vec::new(),
            loader: (SYSTEMS, &NEW_LOADER),
        }
    }

    fn file(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.drive.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    fn dll(&self, name: &str) -> PathBuf {
        self.file(name, &dll_bytes(X64, &[], "f"))
    }

    fn with_cpu_driver() -> Self {
        let mut pc = Self::new();
        pc.registry
            .vendors
            .push(dword(&pc.dll("intel/intelocl64.dll"), 0));
        pc
    }

    fn add_geforce(&mut self, service: &str) -> &mut Adapter {
        let (address, device_id) = ("0000:01:00.0".into(), 0x2684);
        let library = (service == "nvlddmkm").then(|| self.dll("store/nvopencl64.dll"));
        self.registry.adapters.push(Adapter {
            name: "GeForce".into(),
            gpu: Some(Gpu {
                maker: Maker::Nvidia,
                pci: Some(Pci { address, device_id }),
                on_chip: None,
                module: Some(service.into()),
                render_node: None,
            }),
            library,
            ..Adapter::default()
        });
        self.registry.adapters.last_mut().unwrap()
    }

    /// NVIDIA's driver has a GPU if its adapter is well, and Intel's a CPU. Any other DLL is refused.
    fn examine(&self) -> Examination {
        let adapters = &self.registry.adapters;
        let machine = Machine {
            gpus: adapters.iter().filter_map(|it| it.gpu.clone()).collect(),
            registry: Some(self.registry.clone()),
            ..Machine::default()
        };
        let pairs = self
            .variables
            .iter()
            .map(|(name, value)| (name.into(), value.into()));
        let environment = Environment::new(System::Windows, pairs);
        let search_path = SearchPath::read(&environment, Some(&self.registry));
        let loader = LoaderFile::from_strings(&self.dll(self.loader.0), self.loader.1);
        let systems = LoaderFile::from_strings(&self.dll(SYSTEMS), &NEW_LOADER);
        let tried = |registration: Registration| {
            let is_well = adapters
                .iter()
                .all(|it| it.problem.is_none() && !it.needs_restart);
            let mut tried = match &*clwhy_sys::paths::file_name(&registration.library) {
                "nvopencl64.dll" if is_well => nvidia("", Test::Passed),
                "nvopencl64.dll" => driver(""),
                "intelocl64.dll" => pocl(),
                _ => Driver::default(),
            };
            tried.run.seen.refusal = tried
                .run
                .seen
                .opened
                .is_none()
                .then(|| "Nicht gefunden.".into());
            Driver {
                file: search_path.locate(&registration.library),
                registration,
                ..tried
            }
        };
        let vendors = Vendors::read(&loader, &environment, &machine);
        Examination {
            drivers: vendors.registrations.iter().cloned().map(tried).collect(),
            layers: vendors::layers(&loader, &environment, &machine)
                .into_iter()
                .map(tried)
                .collect(),
            opening: Driver {
                file: Some(loader.path.clone()),
                ..Driver::default()
            },
            hidden_loaders: Vec::from_iter((systems.path != loader.path).then_some(systems)),
            loader: Some(loader),
            vendors,
            machine,
            environment,
            search_path,
            ..Examination::default()
        }
    }

    /// Nothing that it says may be Linux's.
    #[track_caller]
    fn finds(&self, headings: &[&str], facts: &[&str]) {
        let examination = self.examine();
        finds_all(&examination, headings, facts);
        let said = format!("{:?}", judge(&examination));
        for word in [
            "sudo",
            "/etc",
            "LD_",
            "`export",
            "`unset",
            "linker",
            "vendor file",
            "ELF",
        ] {
            assert!(!said.contains(word), "it says {word:?}");
        }
    }
}

fn dword(library: &Path, number: u32) -> Entry {
    Entry {
        name: library.display().to_string(),
        data: EntryData::Dword(number),
    }
}

fn string(name: impl AsRef<Path>, text: impl AsRef<Path>) -> Entry {
    let [name, text] = [name.as_ref(), text.as_ref()].map(|it| it.display().to_string());
    let (type_name, bytes) = ("REG_SZ", 2 * text.len() + 2);
    Entry {
        name,
        data: EntryData::Other {
            type_name,
            bytes,
            text,
        },
    }
}

#[test]
fn a_usual_machine_gets_no_finding() {
    let mut pc = Pc::with_cpu_driver();
    pc.add_geforce("nvlddmkm").library_32_bit = Some("nvopencl32.dll".into());
    pc.add_geforce("nvlddmkm");
    let for_32_bit = pc.file("intel/intelocl32.dll", &dll_bytes(X86, &[], "f"));
    let redirected = pc.dll("Windows/System32/amdocl.dll");
    pc.registry.vendors_32_bit = vec![dword(&for_32_bit, 0), dword(&redirected, 0)];
    pc.registry.vendors.insert(0, string("", ""));
    pc.registry.vendors.push(dword("gone.dll".as_ref(), 1));
    pc.registry.is_elevated = true;
    pc.variables
        .push(("OCL_ICD_FILENAMES", pc.dll("intel/intelocl64.dll")));
    assert_eq!(pc.examine().drivers.len(), 2);
    pc.finds(&[], &[]);
}

#[test]
fn an_empty_registry_comes_with_the_driver_to_install() {
    let mut pc = Pc::new();
    pc.finds(
        &["error[no-vendor-files]"],
        &[Registry::VENDORS, "Intel CPU Runtime"],
    );
    pc.add_geforce("nvlddmkm").library = None;
    pc.finds(
        &["error[no-vendor-files]"],
        &["NVIDIA's own graphics driver"],
    );
    pc.registry
        .vendors
        .push(dword(&pc.dll("intelocl64.dll"), 0));
    pc.finds(
        &["warning[gpu-without-driver]"],
        &["NVIDIA's own graphics driver"],
    );
}

#[test]
fn an_entry_that_the_loader_skips_comes_with_the_command_that_mends_it() {
    let mut pc = Pc::new();
    let (dll, heading) = (pc.dll("intel/intelocl64.dll"), ["error[registry-entry]"]);
    let add = format!(
        "`reg add {} /v \"{}\" /t REG_DWORD /d 0 /f`",
        Registry::VENDORS,
        dll.display()
    );
    for (entries, facts) in [
        (vec![dword(&dll, 1)], ["its value is 1", &add]),
        (vec![string(&dll, "0")], ["a REG_SZ, not a REG_DWORD", &add]),
        (
            vec![string("", &dll)],
            ["the data of the default value", "/ve /f"],
        ),
        (
            vec![string("Note", "ours"), dword(&dll, 0)],
            [
                "stops reading the key at the value \"Note\"",
                "/v \"Note\" /f",
            ],
        ),
    ] {
        pc.registry.vendors = entries;
        pc.finds(&heading, &facts);
    }
    pc.registry.vendors.clear();
    pc.registry.users_vendors = vec![dword(&dll, 0)];
    pc.finds(&heading, &["HKCU", &add]);
    pc.registry.vendors_32_bit = std::mem::take(&mut pc.registry.users_vendors);
    pc.finds(&heading, &["WOW6432Node", "the DLL is 64-bit", &add]);
    pc.registry.vendors_32_bit.clear();
    pc.add_geforce("other").library_32_bit = Some("nvopencl32.dll".into());
    pc.finds(
        &heading,
        &[
            "GeForce names nvopencl32.dll for 32-bit programs",
            "NVIDIA's own",
        ],
    );
}

#[test]
fn a_disabled_driver_is_a_note_beside_a_working_one() {
    let mut pc = Pc::with_cpu_driver();
    pc.registry.vendors.push(dword(&pc.dll("other.dll"), 1));
    pc.finds(&["note[registry-entry]"], &["other.dll"]);
}

#[test]
fn a_gpu_that_is_not_on_its_makers_driver_is_named_once() {
    let mut pc = Pc::new();
    pc.add_geforce("BasicDisplay");
    pc.finds(
        &["error[display-adapter]"],
        &["Basic Display Adapter", "NVIDIA's own graphics driver"],
    );
    let mut pc = Pc::with_cpu_driver();
    pc.add_geforce("BasicDisplay");
    pc.finds(&["warning[display-adapter]"], &["10de:2684"]);
    for (problem, needs_restart, fact) in [
        (Some(43), false, "problem code 43"),
        (Some(22), false, "enable it in Device Manager"),
        (None, true, "waits for a restart"),
    ] {
        let mut pc = Pc::with_cpu_driver();
        let adapter = pc.add_geforce("nvlddmkm");
        (adapter.problem, adapter.needs_restart) = (problem, needs_restart);
        pc.finds(
            &["error[display-adapter]"],
            &["nvopencl64.dll (GeForce) offers no platform", fact],
        );
    }
}

#[test]
fn why_a_dll_does_not_load_is_read_from_the_files() {
    let finds = |heading, driver: Vec<u8>, facts: &[&str]| {
        let mut pc = Pc::new();
        pc.dll("Windows/System32/kernel32.dll");
        pc.file("a/narrow.dll", &dll_bytes(X86, &[], "f"));
        pc.file("a/helper.dll", &dll_bytes(X64, &[("deep.dll", "f")], "f"));
        pc.variables
            .push(("Path", pc.dll("bin/tbb12.dll").with_file_name("")));
        pc.registry
            .vendors
            .push(dword(&pc.file("a/a.dll", &driver), 0));
        pc.finds(&[heading], facts);
    };
    let needing = |library, function| {
        let met = [
            ("kernel32.dll", "f"),
            ("api-ms-win-crt-heap-l1-1-0.dll", "free"),
        ];
        dll_bytes(X64, &[met[0], met[1], (library, function)], "f")
    };
    let (unusable, dependency) = ("error[library-unusable]", "error[library-dependency]");
    finds(
        unusable,
        dll_bytes(X86, &[], "f"),
        &["built for 32-bit x86", "reg delete"],
    );
    finds(
        unusable,
        dll_bytes(X64, &[], "f")[..0x400].into(),
        &["truncated"],
    );
    finds(unusable, b"<html>".into(), &["is not a DLL"]);
    finds(
        unusable,
        needing("tbb12.dll", "f"),
        &["cannot be loaded: Nicht gefunden."],
    );
    finds(
        dependency,
        needing("VCRUNTIME140_1.dll", "f"),
        &["needs VCRUNTIME140_1.dll", "Redistributable"],
    );
    finds(
        dependency,
        needing("helper.dll", "f"),
        &["helper.dll needs deep.dll"],
    );
    finds(
        dependency,
        needing("narrow.dll", "f"),
        &["narrow.dll, which has the wrong architecture"],
    );
    finds(
        dependency,
        needing("tbb12.dll", "newer"),
        &["the function newer", "bin/tbb12.dll lacks"],
    );
}

#[test]
fn a_missing_dll_is_named_with_what_names_it() {
    let mut pc = Pc::with_cpu_driver();
    pc.registry.vendors.push(dword("amdocl64.dll".as_ref(), 0));
    pc.finds(
        &["warning[library-missing]"],
        &[Registry::VENDORS, "AMD's own", "reg delete"],
    );
    let mut pc = Pc::with_cpu_driver();
    pc.registry
        .layers
        .push(dword("/none/layer.dll".as_ref(), 3));
    pc.finds(
        &["warning[layer-broken]"],
        &[&format!("reg delete {}", Registry::LAYERS)],
    );
}

#[test]
fn a_program_that_runs_as_administrator_ignores_the_variables() {
    let mut pc = Pc::new();
    pc.variables
        .push(("ocl_icd_filenames", pc.dll("intelocl64.dll")));
    pc.finds(&[], &[]);
    pc.registry.is_elevated = true;
    let headings = ["error[no-vendor-files]", "warning[variable-ignored]"];
    pc.finds(&headings, &["runs as administrator", "reg add"]);
}

#[test]
fn a_loader_beside_the_program_hides_the_systems_and_may_be_too_old_for_the_adapters() {
    let mut pc = Pc::new();
    pc.add_geforce("nvlddmkm");
    pc.loader = ("game/OpenCL.dll", &NEW_LOADER);
    pc.finds(&["note[loader-hidden]"], &["rename or delete"]);
    pc.loader.0 = "wheel/opencl-3f1c.dll";
    pc.finds(&[], &[]);
    pc.loader = ("game/OpenCL.dll", &OLD_LOADER);
    let headings = ["error[loader-too-old]", "warning[loader-hidden]"];
    pc.finds(
        &headings,
        &["GeForce", "rename or delete", "after OpenCL 1.2"],
    );
    pc.loader.0 = SYSTEMS;
    pc.finds(&headings[..1], &["update the graphics driver"]);
}
