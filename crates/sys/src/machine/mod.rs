//! Facts about the machine, apart from OpenCL: its system, its GPUs, its limits and what they leave.

#[cfg(not(windows))]
mod linux;
mod registry;
#[cfg(windows)]
mod windows;

#[cfg(not(windows))]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use registry::{Adapter, Entry, EntryData, Registry};
pub use system::{
    BARRED, DENIED, gpu_memory, host_name, memory_rooms, oom_kills, registry, user_name,
    volunteer_for_oom_kill, why_unfit_for_libraries,
};

use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// `Ubuntu 24.04.1 LTS`
    pub system: String,
    /// The distribution's id, then those of the ones that it derives from.
    pub system_ids: Vec<String>,
    pub kernel: String,
    pub processor: String,
    pub memory: Option<u64>,
    pub in_container: bool,
    pub gpus: Vec<Gpu>,
    pub nodes: Vec<DeviceFile>,
    /// The version of NVIDIA's kernel module, if it is loaded.
    pub nvidia_module: Option<String>,
    pub limits: ProcessLimits,
    /// Only Windows has one.
    pub registry: Option<Registry>,
}

impl Machine {
    pub fn read(root: &Path) -> Self {
        system::read(root)
    }

    /// Empty but on Windows.
    pub fn adapters(&self) -> &[Adapter] {
        self.registry.as_ref().map_or(&[], |it| &it.adapters)
    }

    /// Whether Windows runs this process as administrator.
    pub fn is_elevated(&self) -> bool {
        self.registry.as_ref().is_some_and(|it| it.is_elevated)
    }

    pub fn node(&self, path: &Path) -> Option<&DeviceFile> {
        self.nodes.iter().find(|it| it.path == path)
    }

    pub fn has_gpu_of(&self, maker: Maker) -> bool {
        self.gpus.iter().any(|gpu| gpu.maker == maker)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Nvidia,
    Amd,
    Intel,
    Arm,
    Qualcomm,
}

impl Maker {
    pub const ALL: [Self; 5] = [
        Self::Nvidia,
        Self::Amd,
        Self::Intel,
        Self::Arm,
        Self::Qualcomm,
    ];

    fn on_pci(vendor: u64) -> Option<Self> {
        [Self::Nvidia, Self::Amd, Self::Intel]
            .into_iter()
            .find(|it| it.id() == vendor)
    }

    pub fn id(self) -> u64 {
        match self {
            Self::Nvidia => 0x10de,
            Self::Amd => 0x1002,
            Self::Intel => 0x8086,
            Self::Arm => 0x13b5,
            Self::Qualcomm => 0x5143,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Nvidia => "NVIDIA",
            Self::Amd => "AMD",
            Self::Intel => "Intel",
            Self::Arm => "Arm Mali",
            Self::Qualcomm => "Qualcomm Adreno",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gpu {
    pub maker: Maker,
    /// Both are None where a sandbox hides the bus and only device nodes show the GPU.
    pub pci: Option<Pci>,
    pub on_chip: Option<OnChip>,
    /// The kernel driver that is bound to it.
    pub module: Option<String>,
    /// `/dev/dri/renderD128`, as the kernel announces it. It may not exist here.
    pub render_node: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pci {
    pub address: String,
    pub device_id: u16,
}

/// A GPU that is part of the processor's chip.
#[derive(Clone, Debug, PartialEq)]
pub struct OnChip {
    /// `fb000000.gpu`
    pub name: String,
    /// `Mali-G610`. Only Arm's own module tells it.
    pub model: Option<String>,
    /// Of the first Malis, which cannot compute.
    pub is_utgard: bool,
    pub runs_firmware: bool,
    /// Whether its file lies where the kernel module looks.
    pub has_firmware: bool,
}

/// `NVIDIA GPU 10de:2330 at 0000:01:00.0`
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, id) = (self.maker.name(), self.maker.id());
        match (&self.pci, &self.on_chip) {
            (Some(Pci { address, device_id }), _) => {
                write!(f, "{name} GPU {id:04x}:{device_id:04x} at {address}")
            }
            (_, Some(chip)) => write!(
                f,
                "{} GPU at {}",
                chip.model.as_deref().unwrap_or(name),
                chip.name
            ),
            (None, None) => write!(f, "{name} GPU"),
        }
    }
}

/// A GPU's file under `/dev`.
#[derive(Clone, Debug, Default)]
pub struct DeviceFile {
    pub path: PathBuf,
    /// Otherwise it is another maker's, or one that all of NVIDIA's cards share.
    pub is_nvidia_card: bool,
    pub mode: u32,
    /// Its name, or its number if it has none.
    pub group: String,
    /// Whether this process is in the group.
    pub in_group: bool,
    /// The `errno` with which it cannot be opened for reading and writing.
    pub refusal: Option<i32>,
}

impl DeviceFile {
    /// Whether it hands out memory that devices can share.
    pub fn is_heap(&self) -> bool {
        self.path.starts_with("/dev/dma_heap") || self.path == *"/dev/ion"
    }
}

/// None stands for no limit.
#[derive(Clone, Debug, Default)]
pub struct ProcessLimits {
    pub address_space: Option<u64>,
    pub hard_address_space: Option<u64>,
    pub data: Option<u64>,
    pub file_size: Option<u64>,
    pub open_files: Option<u64>,
    pub processes: Option<u64>,
    pub cgroup_memory: Option<u64>,
    pub cgroup_tasks: Option<u64>,
}

/// A limit on memory, and how much of it is left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Room {
    pub limit: u64,
    pub left: u64,
}

/// How much more of the host's memory a process can take, by each limit that is set and known.
pub struct MemoryRooms {
    pub address_space: Option<Room>,
    pub data: Option<Room>,
    /// Where the system promises no more memory than it has.
    pub commit: Option<Room>,
    pub machine: Option<Room>,
    pub cgroup: Option<Room>,
}

/// What the kernel knows of a GPU's own memory, in bytes.
#[derive(Debug, PartialEq)]
pub struct GpuMemory {
    pub used: u64,
    pub total: Option<u64>,
    /// The id, name and share of each process that this user may look into.
    pub processes: Vec<(i32, String, u64)>,
}
