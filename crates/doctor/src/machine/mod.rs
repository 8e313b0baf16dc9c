//! Facts about the machine, apart from OpenCL.

mod linux;

use std::path::PathBuf;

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
    pub nodes: Vec<Node>,
    /// The version of NVIDIA's kernel module, if it is loaded.
    pub nvidia_module: Option<String>,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Nvidia,
    Amd,
    Intel,
}

impl Maker {
    pub fn with_id(vendor_id: u64) -> Option<Self> {
        [Self::Nvidia, Self::Amd, Self::Intel]
            .into_iter()
            .find(|maker| maker.id() == vendor_id)
    }

    pub fn id(self) -> u64 {
        match self {
            Self::Nvidia => 0x10de,
            Self::Amd => 0x1002,
            Self::Intel => 0x8086,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Nvidia => "NVIDIA",
            Self::Amd => "AMD",
            Self::Intel => "Intel",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Gpu {
    pub maker: Maker,
    /// None where a sandbox hides the bus and only device nodes show the GPU.
    pub pci: Option<Pci>,
    /// The kernel driver that is bound to it.
    pub module: Option<String>,
    /// `/dev/dri/renderD128`, as the kernel announces it. It may not exist here.
    pub render_node: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Pci {
    pub address: String,
    pub device_id: u16,
}

impl Gpu {
    /// `NVIDIA GPU 10de:2330 at 0000:01:00.0`
    pub fn describe(&self) -> String {
        let (name, id) = (self.maker.name(), self.maker.id());
        match &self.pci {
            Some(pci) => format!(
                "{name} GPU {id:04x}:{:04x} at {}",
                pci.device_id, pci.address
            ),
            None => format!("{name} GPU"),
        }
    }
}

/// A GPU's file under `/dev`.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub path: PathBuf,
    pub mode: u32,
    /// Its name, or its number if it has none.
    pub group: String,
    /// Whether this process is in the group.
    pub in_group: bool,
    /// The `errno` with which it cannot be opened for reading and writing.
    pub refusal: Option<i32>,
}

/// None stands for no limit.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub address_space: Option<u64>,
    pub hard_address_space: Option<u64>,
    pub data: Option<u64>,
    pub file_size: Option<u64>,
    pub open_files: Option<u64>,
    pub processes: Option<u64>,
    pub cgroup_memory: Option<u64>,
    pub cgroup_tasks: Option<u64>,
}
