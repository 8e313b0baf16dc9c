//! Help that several rules give.

use super::words::{quoted, sudo};
use crate::examination::{Component, Driver, Examination};
use crate::family::DriverFamily;
use crate::generation::{self, Support, mesa_driver};
use crate::loader::{LoaderFile, USUAL_FOLDER};
use crate::system::System;
use crate::vendors::NamedBy;
use clwhy_sys::machine::{Gpu, Machine, Maker};
use clwhy_sys::paths::file_name;
use std::path::Path;

/// How to stop loading it, to follow "or".
pub fn disable(driver: &Driver) -> String {
    match &driver.registration.named_by {
        NamedBy::File(file) => {
            let file = quoted(file);
            let sudo = sudo(file.as_ref());
            format!("stop loading it (`{sudo}mv {file} {file}.disabled`)")
        }
        NamedBy::Variable(variable) => format!("take it out of {variable}"),
        NamedBy::Key(key) => format!(
            "stop loading it ({})",
            delete_entry(key, &driver.registration.library)
        ),
        NamedBy::Adapter(_) => "roll the graphics driver back in Device Manager".into(),
        NamedBy::CompatibilityPack => "uninstall the Compatibility Pack".into(),
        NamedBy::Loader | NamedBy::Nothing => "remove it".into(),
    }
}

/// The command that has a key of the registry name this library. Both of Windows's shells take it.
pub fn write_entry(key: &str, library: &Path) -> String {
    format!(
        "as administrator, `reg add {key} /v \"{}\" /t REG_DWORD /d 0 /f`",
        library.display()
    )
}

pub fn delete_entry(key: &str, name: &Path) -> String {
    let value = match name.as_os_str().is_empty() {
        true => "/ve".into(),
        false => format!("/v \"{}\"", name.display()),
    };
    format!("as administrator, `reg delete {key} {value} /f`")
}

/// `mode` is as `chmod` takes it.
pub fn make_readable(path: &Path, mode: &str) -> String {
    let (sudo, path) = (sudo(path), quoted(path));
    format!("let everyone read it (`{sudo}chmod {mode} {path}`)")
}

/// The command that makes a vendor file name this library.
pub fn write_vendor_file(file: &Path, library: &Path) -> String {
    let (library, sudo) = (quoted(library), sudo(file));
    format!("echo {library} | {sudo}tee {}", quoted(file))
}

pub fn reinstall(examination: &Examination, library: &Driver) -> String {
    let install = |family| examination.install(Component::Driver(family));
    library.family().map_or("install it again".into(), install)
}

pub fn run_on_cpu(examination: &Examination) -> String {
    let install = examination.install(Component::Driver(match examination.system() {
        System::Linux => DriverFamily::Pocl,
        System::Windows => DriverFamily::IntelCpu,
    }));
    format!("to run on the CPU, {install}")
}

/// How to get another loader than the one that is found.
pub fn replace_loader(examination: &Examination) -> String {
    let folder = examination.opening.file.as_deref().and_then(Path::parent);
    let folder = folder.filter(|it| examination.environment.searches(it));
    let next = examination.hidden_loaders.first();
    match (folder.map(Path::display), next) {
        (Some(folder), Some(next)) => {
            format!("take {folder} out of LD_LIBRARY_PATH: it hides {next}")
        }
        (None, Some(next)) => prefer(examination, next),
        (_, None) => examination.install(Component::Loader),
    }
}

pub fn prefer(examination: &Examination, loader: &LoaderFile) -> String {
    if examination.system() == System::Windows {
        return prefer_dll(examination, loader);
    }
    let (title, path) = (loader.title(), quoted(&loader.path));
    format!("run the program on the other loader, {title}, with `LD_PRELOAD={path}`")
}

/// Windows looks beside the program, then in its own folders, then along `PATH`.
fn prefer_dll(examination: &Examination, loader: &LoaderFile) -> String {
    let used = examination.opening.file.clone().unwrap_or_default();
    let (path, other) = (used.display(), loader.path.display());
    if examination.search_path.is_systems(&used) {
        let install = examination.install(Component::Loader);
        format!("{install}, or copy {other} beside the program")
    } else if has_own_name(&used) {
        "the program asks for this loader by a name of its own, so update the program".into()
    } else {
        format!("rename or delete {path}, so that the program gets {other}")
    }
}

/// As a wheel gives to the DLLs that it brings along: `opencl-3f1c.dll`.
pub fn has_own_name(loader: &Path) -> bool {
    !file_name(loader).eq_ignore_ascii_case("OpenCL.dll")
}

pub fn use_usual_folder(examination: &Examination) -> String {
    const LINK: &str = "conda install -c conda-forge ocl-icd-system";
    match examination.uses_conda() {
        true => format!("let conda's loader see them (`{LINK}`)"),
        false => format!("`export OCL_ICD_VENDORS={USUAL_FOLDER}/`"),
    }
}

pub fn pass_into_container(machine: &Machine, maker: Maker) -> String {
    let gpus = machine.gpus.iter().filter(|it| it.maker == maker);
    let modules = Vec::from_iter(gpus.filter_map(|it| it.module.as_deref()));
    let options = match maker {
        Maker::Nvidia => "--gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility",
        Maker::Amd => "--device /dev/kfd --device /dev/dri",
        Maker::Intel => "--device /dev/dri",
        Maker::Arm if modules.is_empty() || modules.contains(&"mali") => "--device /dev/mali0",
        Maker::Arm => "--device /dev/dri",
        Maker::Qualcomm if modules.contains(&"kgsl") => {
            "--device /dev/kgsl-3d0 --device /dev/dma_heap"
        }
        Maker::Qualcomm => "--device /dev/dri --device /dev/dma_heap",
    };
    format!("start the container with the GPU (for Docker, `{options}`)")
}

/// What to install for a GPU.
pub fn driver_for(examination: &Examination, gpu: &Gpu) -> String {
    let install = |family| examination.install(Component::Driver(family));
    let (own, mesa) = (install(gpu.maker.into()), install(DriverFamily::Rusticl));
    let rusticl = |name| format!("{mesa} and `export RUSTICL_ENABLE={name}`");
    match generation::support(gpu) {
        Support::Unserved => format!("no driver serves a GPU so old; {}", run_on_cpu(examination)),
        _ if examination.system() == System::Windows => own,
        Support::TeraScale => {
            "use Clover from Mesa 25.1 or earlier, which serves Radeons before GCN, or run on the CPU"
                .into()
        }
        Support::BeforeIntelDriver => {
            "use Beignet, the only driver for Ivy Bridge and Haswell graphics, or run on the CPU"
                .into()
        }
        Support::IntelLegacy => format!(
            "install Intel's GPU driver of release 24.35 or earlier (its packages are named legacy1), or {}",
            rusticl("iris")
        ),
        Support::BeforeRocm => rusticl("radeonsi"),
        Support::NvidiaUpTo { branch, .. } => {
            format!("install NVIDIA's driver of the branch {branch}")
        }
        Support::Current => match (gpu.maker, mesa_driver(gpu)) {
            (Maker::Nvidia, _) if examination.machine.in_container => {
                pass_into_container(&examination.machine, gpu.maker)
            }
            // libmali does not work with the kernel modules that Mesa does.
            (Maker::Arm, Some(name)) => rusticl(name),
            (Maker::Arm, None) if gpu.module.is_none() => format!("{}, or {own}", rusticl("panfrost")),
            (_, Some(name)) => format!("{own}, or {}", rusticl(name)),
            (_, None) => own,
        },
    }
}

/// For a driver that finds nothing to drive.
pub fn find_hardware(examination: &Examination, driver: &Driver) -> String {
    let (machine, disable) = (&examination.machine, disable(driver));
    match driver.maker() {
        Some(it)
            if machine.in_container
                && machine.registry.is_none()
                && !driver.has_hardware(machine) =>
        {
            pass_into_container(machine, it)
        }
        _ if driver.family() == Some(DriverFamily::Clover) => run_on_cpu(examination),
        _ => format!(
            "see that its hardware is present and that this release supports it, or {disable}"
        ),
    }
}
