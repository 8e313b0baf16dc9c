use super::prelude::*;
use crate::family::DriverFamily;
use crate::generation::mesa_driver;
use clwhy_sys::machine::{Gpu, Machine, Maker};

page! {
    /// A GPU has no kernel module, the wrong one, or one of another version than the driver.
    ///
    /// NVIDIA's library works only with the `nvidia` module of exactly its own version, so an upgrade
    /// breaks it until the next boot. A module may also be missing after a kernel upgrade, or be refused
    /// by Secure Boot. ROCm needs `amdgpu`, and Intel's driver `i915` or `xe`.
    ///
    /// A Mali runs either on Arm's module (kbase) with a libmali of a matching release, or on panfrost
    /// or panthor with Rusticl. On an Adreno, Rusticl needs msm, and older releases of Qualcomm's
    /// driver need kgsl. The kernel and its device tree decide which module is bound.
    "gpu-kernel-module", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub enum GpuKernelModule<'a> {
    /// With the module that it needs.
    Other(&'a Gpu, &'static str),
    /// The versions of NVIDIA's library and of its module.
    Versions(&'a Machine, String, &'a str),
    /// What libmali says of the two versions of its interface to the module.
    MaliVersions(&'a str),
    /// The module is that of the other driver for this GPU.
    OtherStack(&'a Examination, &'a Gpu, DriverFamily),
}

pub fn check<'a>(machine: &Machine, gpu: &'a Gpu) -> Option<GpuKernelModule<'a>> {
    let wanted = match (gpu.maker, gpu.module.as_deref()) {
        // A sandbox may show the bus without its bindings.
        (Maker::Nvidia, None) if machine.nvidia_module.is_some() => return None,
        (Maker::Intel, Some("xe")) => return None,
        (Maker::Nvidia, _) => "nvidia",
        (Maker::Amd, _) => "amdgpu",
        (Maker::Intel, _) => "i915",
        (Maker::Arm | Maker::Qualcomm, Some(_)) => return None,
        (Maker::Arm, None) => match gpu.on_chip.as_ref()? {
            chip if chip.is_utgard => return None,
            chip if chip.runs_firmware => "panthor",
            _ => "panfrost",
        },
        (Maker::Qualcomm, None) => "msm",
    };
    (gpu.module.as_deref() != Some(wanted)).then_some(GpuKernelModule::Other(gpu, wanted))
}

pub fn check_version<'a>(machine: &'a Machine, driver: &Driver) -> Option<GpuKernelModule<'a>> {
    let (library, module) = (driver.nvidia_release()?, machine.nvidia_module.as_ref()?);
    (library != *module).then_some(GpuKernelModule::Versions(machine, library, module))
}

/// For libmali and Qualcomm's driver.
pub fn check_board<'a>(
    examination: &'a Examination,
    driver: &'a Driver,
    gpu: &'a Gpu,
) -> Option<GpuKernelModule<'a>> {
    let said = driver
        .run
        .printed
        .split_once("is not of a compatible version (");
    if let Some((versions, _)) = said.and_then(|it| it.1.split_once(')')) {
        return Some(GpuKernelModule::MaliVersions(versions));
    }
    let (module, node) = match gpu.maker {
        Maker::Arm => ("mali", "/dev/mali0"),
        _ => ("kgsl", "/dev/kgsl-3d0"),
    };
    let has_module =
        gpu.module.as_deref() == Some(module) || examination.machine.node(node.as_ref()).is_some();
    // Qualcomm's newer releases also work with msm.
    let is_excused = gpu.maker == Maker::Qualcomm && driver.run.has_devices();
    (!has_module && !is_excused).then_some(GpuKernelModule::OtherStack(
        examination,
        gpu,
        gpu.maker.into(),
    ))
}

/// Of a board whose only GPU is out of Mesa's reach.
pub fn check_rusticl<'a>(
    examination: &'a Examination,
    driver: &Driver,
) -> Option<GpuKernelModule<'a>> {
    let gpus = &examination.machine.gpus;
    let gpu = gpus
        .iter()
        .find(|it| matches!(it.module.as_deref(), Some("mali" | "kgsl")))?;
    let is_empty =
        !driver.run.seen.platforms.is_empty() && driver.run.is_clean() && !driver.run.has_devices();
    let is_fault = driver.family() == Some(DriverFamily::Rusticl)
        && is_empty
        && gpus.iter().all(|it| mesa_driver(it).is_none())
        && !examination.serves(gpu.maker);
    is_fault.then_some(GpuKernelModule::OtherStack(
        examination,
        gpu,
        DriverFamily::Rusticl,
    ))
}

fn other_stack(examination: &Examination, gpu: &Gpu, family: DriverFamily) -> Diagnosis {
    let (needer, wanted) = match (family, gpu.maker) {
        (DriverFamily::Rusticl, Maker::Arm) => ("Rusticl needs", "panfrost or panthor"),
        (DriverFamily::Rusticl, _) => ("Rusticl needs", "msm"),
        (_, Maker::Arm) => ("libmali needs", "Arm's own module (kbase)"),
        _ => ("this release of the driver likely needs", "kgsl"),
    };
    let state = match &gpu.module {
        Some(module) => format!("the {gpu} is run by the kernel module {module}"),
        None => format!("no kernel module is bound to the {gpu}"),
    };
    let boot = format!("boot a kernel and device tree that give the GPU to {wanted}");
    Diagnosis::new(format!("{state}, and {needer} {wanted}")).help(match gpu.module {
        _ if examination.serves(gpu.maker) => {
            format!("another driver serves the GPU, so remove this one, or {boot}")
        }
        Some(_) if family == DriverFamily::Adreno => {
            format!("update the driver, or {boot}; Rusticl works with this module")
        }
        Some(_) => format!("{}, or {boot}", advice::driver_for(examination, gpu)),
        None => boot,
    })
}

impl Rule for GpuKernelModule<'_> {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Other(gpu, wanted) => match gpu.module.as_deref() {
                Some("vfio-pci") => Diagnosis::new(format!("the {gpu} is bound to vfio-pci, for a virtual machine"))
                    .help("use it in that machine, or unbind it"),
                Some(module) => Diagnosis::new(format!("the {gpu} is run by the kernel module {module}, not by {wanted}"))
                    .help(format!("install {wanted}, blacklist {module} and reboot")),
                None => Diagnosis::new(format!("no kernel module is bound to the {gpu}"))
                    .help(format!("load it (`sudo modprobe {wanted}`); if that fails, `dmesg` tells whether it is not built for this kernel or Secure Boot refuses it")),
            },
            Self::OtherStack(examination, gpu, family) => other_stack(examination, gpu, *family),
            Self::MaliVersions(versions) => Diagnosis::new(format!("libmali and the kernel module are of releases that do not fit ({versions})"))
                .help("install the libmali that is made for this kernel; `sudo dmesg | grep 'DDK version'` names the module's release"),
            Self::Versions(machine, library, module) => {
                let message = format!("the library is version {library}, but the loaded kernel module is {module}");
                Diagnosis::new(message).help(match machine.in_container {
                    true => "remove NVIDIA's driver packages from the image: the container runtime brings the host's",
                    false => "reboot to load the new module; if they still differ, remove the packages of the other version",
                })
            }
        }
    }
}
