//! The GPUs on the buses, and their files under `/dev`.

use super::{account_name, field, on_chip, text};
use crate::machine::{DeviceFile, Gpu, Maker, Pci};
use crate::paths::{entries, file_name};
use rustix::fs::{Access, access};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub fn nvidia_version(banner: &str) -> Option<String> {
    let is_version =
        |it: &&str| it.contains('.') && it.split('.').all(|n| n.parse::<u32>().is_ok());
    let mut words = banner.lines().next()?.split_whitespace();
    words.find(is_version).map(Into::into)
}

pub fn all(root: &Path, nodes: &[DeviceFile]) -> Vec<Gpu> {
    let on_bus = entries(&root.join("sys/bus/pci/devices"));
    let mut gpus: Vec<_> = on_bus.iter().filter_map(|folder| gpu(folder)).collect();
    gpus.extend(on_chip::all(root));
    for (maker, module, node) in [
        (Maker::Nvidia, "nvidia", "/dev/nvidiactl"),
        (Maker::Arm, "mali", "/dev/mali0"),
        (Maker::Qualcomm, "kgsl", "/dev/kgsl-3d0"),
    ] {
        let has_node = nodes.iter().any(|it| it.path == *node);
        if has_node && !gpus.iter().any(|gpu| gpu.maker == maker) {
            gpus.push(Gpu {
                maker,
                pci: None,
                on_chip: None,
                module: Some(module.into()),
                render_node: None,
            });
        }
    }
    gpus
}

fn gpu(folder: &Path) -> Option<Gpu> {
    const DISPLAY: u64 = 0x03;
    const ACCELERATOR: u64 = 0x12;
    let number = |file| u64::from_str_radix(text(&folder.join(file)).strip_prefix("0x")?, 16).ok();
    let (vendor, class) = (number("vendor")?, number("class")? >> 16);
    let maker = Maker::on_pci(vendor)?;
    // AMD's Instinct cards are accelerators. Intel's accelerators are no GPUs.
    if class != DISPLAY && (class, maker) != (ACCELERATOR, Maker::Amd) {
        return None;
    }
    let (address, device_id) = (file_name(folder), number("device")?.try_into().ok()?);
    let module = fs::read_link(folder.join("driver"));
    let announced = entries(&folder.join("drm"));
    let mut names = announced.iter().map(|it| file_name(it));
    let render_node = names.find(|it| it.starts_with("renderD"));
    Some(Gpu {
        maker,
        pci: Some(Pci { address, device_id }),
        on_chip: None,
        module: module.ok().map(|it| file_name(&it)),
        render_node: render_node.map(|it| Path::new("/dev/dri").join(it)),
    })
}

pub fn nodes(root: &Path) -> Vec<DeviceFile> {
    /// The last three are where Qualcomm's driver gets its memory.
    const NAMED: [&str; 8] = [
        "kfd",
        "nvidiactl",
        "nvidia-uvm",
        "mali0",
        "kgsl-3d0",
        "ion",
        "system",
        "qcom,system",
    ];
    let status = text(&root.join("proc/self/status"));
    let own = ["Gid", "Groups"].map(|name| field(&status, name, ':'));
    let node = |path: PathBuf| {
        let name = file_name(&path);
        let index = name.strip_prefix("nvidia");
        let is_nvidia_card = index.is_some_and(|it| it.parse::<u32>().is_ok());
        let is_named = NAMED.contains(&&*name);
        if !is_nvidia_card && !is_named && !name.starts_with("renderD") {
            return None;
        }
        let facts = fs::metadata(&path).ok()?;
        let gid = facts.gid().to_string();
        // Only opening shows a cgroup's ban, but opening an NVIDIA card starts it, which is slow.
        let opened = match is_nvidia_card {
            true => access(&path, Access::READ_OK | Access::WRITE_OK).map_err(Into::into),
            false => File::options().read(true).write(true).open(&path).map(drop),
        };
        Some(DeviceFile {
            path: Path::new("/").join(path.strip_prefix(root).ok()?),
            is_nvidia_card,
            mode: facts.mode() & 0o777,
            in_group: own.join(" ").split_whitespace().any(|id| id == gid),
            group: account_name(&root.join("etc/group"), facts.gid()).unwrap_or(gid),
            refusal: opened.err().and_then(|error| error.raw_os_error()),
        })
    };
    let paths = ["dev", "dev/dri", "dev/dma_heap"].map(|it| entries(&root.join(it)));
    paths.into_iter().flatten().filter_map(node).collect()
}
