//! How to install each part of OpenCL on this system.

use super::Examination;
use crate::family::DriverFamily;
use crate::system::System;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Loader,
    Driver(DriverFamily),
    /// The system's linker, which PoCL runs.
    Linker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Distribution {
    Debian,
    Ubuntu,
    Fedora,
    Arch,
    Suse,
    Alpine,
    Conda,
}
use Distribution::*;

impl Distribution {
    fn named(id: &str) -> Option<Self> {
        Some(match id {
            "debian" => Debian,
            "ubuntu" => Ubuntu,
            "fedora" | "rhel" | "centos" => Fedora,
            "arch" => Arch,
            "suse" | "opensuse" | "sles" => Suse,
            "alpine" => Alpine,
            _ => return None,
        })
    }

    fn install(self) -> &'static str {
        match self {
            Debian | Ubuntu => "sudo apt install",
            Fedora => "sudo dnf install",
            Arch => "sudo pacman -S",
            Suse => "sudo zypper install",
            Alpine => "sudo apk add",
            Conda => "conda install -c conda-forge",
        }
    }

    /// None where the distribution's own repositories lack it, or its name holds a version.
    fn package(self, part: Component) -> Option<&'static str> {
        use DriverFamily::*;
        let family = match (part, self) {
            (Component::Linker, _) => return Some("binutils"),
            (Component::Loader, Debian | Ubuntu) => return Some("ocl-icd-libopencl1"),
            (Component::Loader, Suse) => return Some("libOpenCL1"),
            (Component::Loader, Alpine) => return Some("opencl-icd-loader"),
            (Component::Loader, Fedora | Arch | Conda) => return Some("ocl-icd"),
            (Component::Driver(family), _) => family,
        };
        Some(match (family, self) {
            (Pocl, Debian | Ubuntu) => "pocl-opencl-icd",
            (Pocl, Fedora | Arch | Suse | Conda) => "pocl",
            (Rusticl | Clover, Debian | Ubuntu) => "mesa-opencl-icd",
            (Rusticl | Clover, Fedora) => "mesa-libOpenCL",
            (Rusticl | Clover, Arch) => "opencl-mesa",
            (Rusticl, Suse) => "Mesa-libRusticlOpenCL",
            (Clover, Suse) => "Mesa-libOpenCL",
            (Rusticl, Alpine) => "mesa-rusticl",
            (IntelGpu, Debian | Ubuntu) => "intel-opencl-icd",
            (IntelGpu, Fedora | Arch | Conda) => "intel-compute-runtime",
            (IntelGpu, Suse) => "intel-opencl",
            (IntelCpu, Conda) => "intel-opencl-rt",
            (Rocm, Debian | Ubuntu) => "rocm-opencl-icd",
            (Rocm, Fedora) => "rocm-opencl",
            (Rocm, Arch) => "rocm-opencl-runtime",
            (Nvidia, Debian) => "nvidia-opencl-icd",
            (Nvidia, Arch) => "opencl-nvidia",
            _ => return None,
        })
    }
}

impl Examination {
    fn distribution(&self) -> Option<Distribution> {
        let mut ids = self.machine.system_ids.iter();
        ids.find_map(|id| Distribution::named(id))
    }

    /// A conda environment's loader reads that environment's vendor files, not the system's.
    pub(crate) fn uses_conda(&self) -> bool {
        let prefix = self.environment.filled("CONDA_PREFIX");
        let loader = self.loader.as_ref().zip(prefix);
        loader.is_some_and(|(loader, prefix)| loader.folder.starts_with(prefix))
    }

    /// `install PoCL (`sudo apt install pocl-opencl-icd`)`, to stand in a help text.
    pub(crate) fn install(&self, part: Component) -> String {
        let title = match part {
            Component::Loader => "an OpenCL loader",
            Component::Linker => "a linker",
            Component::Driver(family) => family.facts().title,
        };
        if self.system() == System::Windows {
            return match part {
                Component::Loader => {
                    "install or update the graphics driver, which brings the loader".into()
                }
                Component::Driver(DriverFamily::IntelCpu) => {
                    "install the Intel CPU Runtime for OpenCL Applications".into()
                }
                Component::Driver(family) if let Some(maker) = family.facts().maker => {
                    format!(
                        "install {}'s own graphics driver, which includes OpenCL",
                        maker.name()
                    )
                }
                _ => format!("install {title}"),
            };
        }
        let candidates = [self.uses_conda().then_some(Conda), self.distribution()];
        let command = |d: Distribution| Some(format!("{} {}", d.install(), d.package(part)?));
        let module = self.machine.nvidia_module.as_deref();
        let branch = module.and_then(|it| it.split('.').next());
        let command = match (part, self.distribution(), branch) {
            (Component::Driver(DriverFamily::Nvidia), Some(Ubuntu), Some(branch)) => {
                Some(format!("sudo apt install libnvidia-compute-{branch}"))
            }
            (Component::Driver(DriverFamily::Nvidia), Some(Ubuntu), None) => {
                Some("sudo ubuntu-drivers install".into())
            }
            (Component::Driver(DriverFamily::Nvidia), Some(Fedora), _) => {
                return format!(
                    "install {title} from RPM Fusion (`sudo dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda`)"
                );
            }
            (Component::Driver(DriverFamily::Mali), ..) => {
                return "install the build of libmali for this GPU and kernel, from the board's maker".into();
            }
            (Component::Driver(DriverFamily::Adreno), Some(Ubuntu), _) => {
                return format!(
                    "install {title} from ppa:ubuntu-qcom-iot/qcom-ppa (`sudo apt install qcom-adreno-cl1`)"
                );
            }
            _ => candidates.into_iter().flatten().find_map(command),
        };
        match command {
            Some(command) => format!("install {title} (`{command}`)"),
            None => format!("install {title}"),
        }
    }

    /// The command that names the package that holds a file, quoted for a help text.
    pub(crate) fn find_package(&self, quoted_file: &str) -> Option<String> {
        Some(match self.distribution()? {
            Debian | Ubuntu => format!("`apt-file search {quoted_file}`"),
            Fedora => format!("`dnf provides '*/'{quoted_file}`"),
            Arch => format!("`pacman -F {quoted_file}`"),
            Suse => format!("`zypper search --provides {quoted_file}`"),
            Alpine => format!("`apk search so:{quoted_file}`"),
            Conda => return None,
        })
    }
}
