//! Reads the machine's facts from `/proc`, `/sys`, `/dev` and `/etc`.

use super::{Gpu, Limits, Machine, Maker, Node, Pci};
use crate::libraries::entries;
use clwhy_device::resources::cgroup;
use rustix::fs::Access;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

impl Machine {
    /// `root` is `/`, or a test's likeness of it.
    pub fn read(root: &Path) -> Self {
        let read = |path: &str| text(&root.join(path));
        let release = read("etc/os-release") + "\n" + &read("usr/lib/os-release");
        let setting = |name| {
            field(&release, name, '=')
                .unwrap_or("")
                .trim_matches(['"', '\''])
        };
        let ids = [setting("ID"), setting("ID_LIKE")].join(" ");
        let memory = read("proc/meminfo");
        let kib = field(&memory, "MemTotal", ':').and_then(|size| size.strip_suffix(" kB"));
        let nodes = nodes(root);
        let markers = [
            ".dockerenv",
            "run/.containerenv",
            ".singularity.d",
            "run/secrets/kubernetes.io",
        ];
        Self {
            system: setting("PRETTY_NAME").into(),
            system_ids: ids.split_whitespace().map(Into::into).collect(),
            kernel: read("proc/sys/kernel/osrelease"),
            processor: field(&read("proc/cpuinfo"), "model name", ':')
                .unwrap_or("")
                .into(),
            memory: kib.and_then(|kib| kib.parse::<u64>().ok()?.checked_mul(1024)),
            in_container: markers.iter().any(|marker| root.join(marker).exists()),
            gpus: gpus(root, &nodes),
            nvidia_module: nvidia_version(&read("proc/driver/nvidia/version")),
            limits: limits(root),
            nodes,
        }
    }
}

fn text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default())
        .trim()
        .into()
}

fn field<'a>(text: &'a str, name: &str, separator: char) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(separator));
    pairs
        .find(|(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim())
}

fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

fn nvidia_version(banner: &str) -> Option<String> {
    let is_version =
        |word: &&str| word.contains('.') && word.split('.').all(|n| n.parse::<u32>().is_ok());
    banner
        .lines()
        .next()?
        .split_whitespace()
        .find(is_version)
        .map(Into::into)
}

fn gpus(root: &Path, nodes: &[Node]) -> Vec<Gpu> {
    let on_bus = entries(&root.join("sys/bus/pci/devices"));
    let mut gpus: Vec<_> = on_bus.iter().filter_map(|folder| gpu(folder)).collect();
    let has_node = nodes
        .iter()
        .any(|node| node.path == Path::new("/dev/nvidiactl"));
    if has_node && !gpus.iter().any(|gpu| gpu.maker == Maker::Nvidia) {
        gpus.push(Gpu {
            maker: Maker::Nvidia,
            pci: None,
            module: Some("nvidia".into()),
            render_node: None,
        });
    }
    gpus
}

fn gpu(folder: &Path) -> Option<Gpu> {
    const DISPLAY: u64 = 0x03;
    const ACCELERATOR: u64 = 0x12;
    let number = |file| u64::from_str_radix(text(&folder.join(file)).strip_prefix("0x")?, 16).ok();
    let maker = Maker::with_id(number("vendor")?)?;
    let class = number("class")? >> 16;
    // AMD's Instinct cards are accelerators. Intel's accelerators are no GPUs.
    if class != DISPLAY && (class, maker) != (ACCELERATOR, Maker::Amd) {
        return None;
    }
    let mut announced = entries(&folder.join("drm"))
        .into_iter()
        .map(|path| name(&path));
    Some(Gpu {
        maker,
        pci: Some(Pci {
            address: name(folder),
            device_id: number("device")?.try_into().ok()?,
        }),
        module: fs::read_link(folder.join("driver"))
            .ok()
            .map(|path| name(&path)),
        render_node: announced
            .find(|node| node.starts_with("renderD"))
            .map(|node| Path::new("/dev/dri").join(node)),
    })
}

fn nodes(root: &Path) -> Vec<Node> {
    let groups = text(&root.join("etc/group"));
    let status = text(&root.join("proc/self/status"));
    let own = ["Gid", "Groups"]
        .map(|name| field(&status, name, ':').unwrap_or(""))
        .join(" ");
    let node = |path: PathBuf| {
        let name = name(&path);
        let is_card = name
            .strip_prefix("nvidia")
            .is_some_and(|rest| rest.parse::<u32>().is_ok());
        let is_shared = ["kfd", "nvidiactl", "nvidia-uvm"].contains(&&*name);
        if !is_card && !is_shared && !name.starts_with("renderD") {
            return None;
        }
        let facts = fs::metadata(&path).ok()?;
        let gid = facts.gid().to_string();
        let mut rows = groups
            .lines()
            .map(|line| line.split(':').collect::<Vec<_>>());
        let group = rows
            .find(|row| row.get(2) == Some(&&*gid))
            .map_or(&*gid, |row| row[0]);
        // Only opening shows a cgroup's ban, but opening an NVIDIA card starts it, which is slow.
        let refusal = match is_card {
            true => {
                rustix::fs::access(&path, Access::READ_OK | Access::WRITE_OK).map_err(Into::into)
            }
            false => File::options().read(true).write(true).open(&path).map(drop),
        };
        Some(Node {
            path: Path::new("/").join(path.strip_prefix(root).ok()?),
            mode: facts.mode() & 0o777,
            group: group.into(),
            in_group: own.split_whitespace().any(|id| id == gid),
            refusal: refusal.err().and_then(|error| error.raw_os_error()),
        })
    };
    let paths = entries(&root.join("dev"))
        .into_iter()
        .chain(entries(&root.join("dev/dri")));
    paths.filter_map(node).collect()
}

fn limits(root: &Path) -> Limits {
    let table = text(&root.join("proc/self/limits"));
    let column = |name: &str, column: usize| {
        let row = table.lines().find_map(|line| line.strip_prefix(name))?;
        row.split_whitespace().nth(column)?.parse().ok()
    };
    Limits {
        address_space: column("Max address space", 0),
        hard_address_space: column("Max address space", 1),
        data: column("Max data size", 0),
        file_size: column("Max file size", 0),
        open_files: column("Max open files", 0),
        processes: column("Max processes", 0),
        cgroup_memory: cgroup::limit(root, "memory", &cgroup::MEMORY_LIMITS),
        cgroup_tasks: cgroup::limit(root, "pids", &["pids.max"]),
    }
}
