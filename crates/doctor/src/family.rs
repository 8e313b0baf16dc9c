//! The drivers that the doctor knows by name.

use clwhy_sys::machine::Maker;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverFamily {
    Nvidia,
    Rocm,
    IntelGpu,
    IntelCpu,
    Pocl,
    Rusticl,
    Clover,
    Mali,
    Adreno,
}

pub struct FamilyFacts {
    pub title: &'static str,
    /// What its vendor file names.
    pub library: &'static str,
    /// Its names on Windows, that of today's 64-bit driver first.
    pub dlls: &'static [&'static str],
    pub vendor_file: &'static str,
    /// Where it is installed, if not where the dynamic linker looks. A relative one lies within
    /// a folder of the linker's.
    pub folders: &'static [&'static str],
    /// The starts of the names of the variables that it reads.
    pub variables: &'static [&'static str],
    /// The maker whose GPUs it alone is for.
    pub maker: Option<Maker>,
}

impl DriverFamily {
    pub const ALL: [Self; 9] = [
        Self::Nvidia,
        Self::Rocm,
        Self::IntelGpu,
        Self::IntelCpu,
        Self::Pocl,
        Self::Rusticl,
        Self::Clover,
        Self::Mali,
        Self::Adreno,
    ];

    pub fn of(library: &Path) -> Option<Self> {
        let name = library.file_name()?.to_str()?;
        // Each board's maker has its own names for libmali, and some put helpers beside it.
        let lower = name.to_lowercase();
        if lower.starts_with("libmali") || lower.starts_with("libgles_mali") {
            return (!lower.contains("hook") && !lower.contains("vulkan")).then_some(Self::Mali);
        }
        Self::ALL.into_iter().find(|family| {
            let FamilyFacts { library, dlls, .. } = family.facts();
            let stem = library.split(".so").next();
            stem.is_some_and(|stem| name.starts_with(stem))
                || dlls.iter().any(|it| it.eq_ignore_ascii_case(name))
        })
    }

    /// Whether it comes with a board's software, which may install it under any name, even the loader's.
    pub fn is_of_board(self) -> bool {
        matches!(self, Self::Mali | Self::Adreno)
    }

    pub fn facts(self) -> FamilyFacts {
        let (title, library, vendor_file) = match self {
            Self::Nvidia => ("NVIDIA's driver", "libnvidia-opencl.so.1", "nvidia.icd"),
            Self::Rocm => ("AMD's ROCm driver", "libamdocl64.so", "amdocl64.icd"),
            Self::IntelGpu => ("Intel's GPU driver", "libigdrcl.so", "intel.icd"),
            Self::IntelCpu => ("Intel's CPU driver", "libintelocl.so", "intel64.icd"),
            Self::Pocl => ("PoCL", "libpocl.so.2", "pocl.icd"),
            Self::Rusticl => ("Rusticl", "libRusticlOpenCL.so.1", "rusticl.icd"),
            Self::Clover => ("Clover", "libMesaOpenCL.so.1", "mesa.icd"),
            Self::Mali => ("Arm's Mali driver", "libmali.so.1", "mali.icd"),
            Self::Adreno => (
                "Qualcomm's Adreno driver",
                "libOpenCL_adreno.so.1",
                "adrenocl.icd",
            ),
        };
        FamilyFacts {
            title,
            library,
            dlls: match self {
                Self::Nvidia => &["nvopencl64.dll", "nvopencl32.dll", "nvopencl.dll"],
                Self::Rocm => &["amdocl64.dll", "amdocl32.dll", "amdocl.dll"],
                Self::IntelGpu => &[
                    "igdrcl64.dll",
                    "igdrcl32.dll",
                    "IntelOpenCL64.dll",
                    "IntelOpenCL32.dll",
                ],
                Self::IntelCpu => &["intelocl64.dll", "intelocl32.dll"],
                Self::Pocl => &["pocl.dll"],
                Self::Rusticl | Self::Clover | Self::Mali | Self::Adreno => &[],
            },
            vendor_file,
            folders: match self {
                Self::Nvidia => &["/usr/local/nvidia/lib64", "/run/opengl-driver/lib"],
                Self::Rocm => &["/opt/rocm/lib", "/opt/rocm/opencl/lib"],
                Self::IntelGpu => &["intel-opencl", "/usr/local/lib/intel-opencl"],
                Self::IntelCpu => &["/opt/intel/oneapi/compiler/latest/lib"],
                Self::Mali => &["mali", "mali-egl"],
                Self::Pocl | Self::Rusticl | Self::Clover | Self::Adreno => &[],
            },
            variables: match self {
                Self::Nvidia => &["CUDA_"],
                Self::Rocm => &["GPU_", "ROC_", "ROCR_", "HSA_", "HIP_VISIBLE_"],
                Self::IntelGpu => &["NEO", "ZE_"],
                Self::IntelCpu => &["CL_CONFIG_"],
                Self::Pocl => &["POCL_"],
                Self::Rusticl => &["MESA_", "GALLIUM_", "LP_"],
                Self::Clover => &["CLOVER_"],
                Self::Mali => &["MALI_"],
                Self::Adreno => &[],
            },
            maker: Maker::ALL.into_iter().find(|it| self == (*it).into()),
        }
    }
}

/// The maker's own driver for its GPUs.
impl From<Maker> for DriverFamily {
    fn from(maker: Maker) -> Self {
        match maker {
            Maker::Nvidia => Self::Nvidia,
            Maker::Amd => Self::Rocm,
            Maker::Intel => Self::IntelGpu,
            Maker::Arm => Self::Mali,
            Maker::Qualcomm => Self::Adreno,
        }
    }
}
