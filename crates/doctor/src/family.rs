//! The drivers that the doctor knows by name.

use super::machine::Maker;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Nvidia,
    Rocm,
    IntelGpu,
    IntelCpu,
    Pocl,
    Rusticl,
    Clover,
}

pub struct Traits {
    pub title: &'static str,
    /// What its vendor file names.
    pub library: &'static str,
    pub vendor_file: &'static str,
    /// Where it is installed, if not where the dynamic linker looks. A relative one lies within
    /// a folder of the linker's.
    pub folders: &'static [&'static str],
    /// The starts of the names of the variables that it reads.
    pub variables: &'static [&'static str],
    /// The maker whose GPUs it alone is for.
    pub maker: Option<Maker>,
}

impl Family {
    pub const ALL: [Self; 7] = [
        Self::Nvidia,
        Self::Rocm,
        Self::IntelGpu,
        Self::IntelCpu,
        Self::Pocl,
        Self::Rusticl,
        Self::Clover,
    ];

    pub fn of(library: &Path) -> Option<Self> {
        let name = library.file_name()?.to_str()?;
        Self::ALL.into_iter().find(|family| {
            let stem = family.traits().library.split(".so").next();
            stem.is_some_and(|stem| name.starts_with(stem))
        })
    }

    pub fn traits(self) -> Traits {
        let plain = |title, library, vendor_file, variables| Traits {
            title,
            library,
            vendor_file,
            variables,
            folders: &[],
            maker: None,
        };
        match self {
            Self::Nvidia => Traits {
                folders: &["/usr/local/nvidia/lib64", "/run/opengl-driver/lib"],
                maker: Some(Maker::Nvidia),
                ..plain(
                    "NVIDIA's driver",
                    "libnvidia-opencl.so.1",
                    "nvidia.icd",
                    &["CUDA_"],
                )
            },
            Self::Rocm => Traits {
                folders: &["/opt/rocm/lib", "/opt/rocm/opencl/lib"],
                maker: Some(Maker::Amd),
                variables: &["GPU_", "ROC_", "ROCR_", "HSA_", "HIP_VISIBLE_"],
                ..plain("AMD's ROCm driver", "libamdocl64.so", "amdocl64.icd", &[])
            },
            Self::IntelGpu => Traits {
                folders: &["intel-opencl", "/usr/local/lib/intel-opencl"],
                maker: Some(Maker::Intel),
                ..plain(
                    "Intel's GPU driver",
                    "libigdrcl.so",
                    "intel.icd",
                    &["NEO", "ZE_"],
                )
            },
            Self::IntelCpu => Traits {
                folders: &["/opt/intel/oneapi/compiler/latest/lib"],
                ..plain(
                    "Intel's CPU driver",
                    "libintelocl.so",
                    "intel64.icd",
                    &["CL_CONFIG_"],
                )
            },
            Self::Pocl => plain("PoCL", "libpocl.so.2", "pocl.icd", &["POCL_"]),
            Self::Rusticl => Traits {
                variables: &["MESA_", "GALLIUM_", "LP_"],
                ..plain("Rusticl", "libRusticlOpenCL.so.1", "rusticl.icd", &[])
            },
            Self::Clover => plain("Clover", "libMesaOpenCL.so.1", "mesa.icd", &["CLOVER_"]),
        }
    }
}
