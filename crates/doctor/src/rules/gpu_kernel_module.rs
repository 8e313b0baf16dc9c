use super::prelude::*;
use clwhy_sys::machine::{Gpu, Machine, Maker};

page! {
    /// A GPU has no kernel module, the wrong one, or one of another version than the driver.
    ///
    /// NVIDIA's library works only with the `nvidia` module of exactly its own version, so an upgrade
    /// breaks it until the next boot. A module may also be missing after a kernel upgrade, or be refused
    /// by Secure Boot. ROCm needs `amdgpu`, and Intel's driver `i915` or `xe`.
    "gpu-kernel-module", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub enum GpuKernelModule<'a> {
    /// With the module that it needs.
    Other(&'a Gpu, &'static str),
    /// The versions of NVIDIA's library and of its module.
    Versions(&'a Machine, String, &'a str),
}

pub fn check<'a>(machine: &Machine, gpu: &'a Gpu) -> Option<GpuKernelModule<'a>> {
    let wanted = match (gpu.maker, gpu.module.as_deref()) {
        // A sandbox may show the bus without its bindings.
        (Maker::Nvidia, None) if machine.nvidia_module.is_some() => return None,
        (Maker::Intel, Some("xe")) => return None,
        (Maker::Nvidia, _) => "nvidia",
        (Maker::Amd, _) => "amdgpu",
        (Maker::Intel, _) => "i915",
    };
    (gpu.module.as_deref() != Some(wanted)).then_some(GpuKernelModule::Other(gpu, wanted))
}

pub fn check_version<'a>(machine: &'a Machine, driver: &Driver) -> Option<GpuKernelModule<'a>> {
    let (library, module) = (driver.nvidia_release()?, machine.nvidia_module.as_ref()?);
    (library != *module).then_some(GpuKernelModule::Versions(machine, library, module))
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
