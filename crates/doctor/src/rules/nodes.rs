//! The files under `/dev` through which a driver reaches a GPU.

use super::draft::{Reason, page, quoted};
use crate::machine::{Gpu, Machine, Maker, Node};
use std::path::Path;

page! {
    /// A GPU's file under `/dev` is missing or may not be opened.
    ///
    /// Intel's and Mesa's drivers need `/dev/dri/renderD*`, ROCm also `/dev/kfd`, and NVIDIA's
    /// `/dev/nvidiactl`, `/dev/nvidia0` and `/dev/nvidia-uvm`. They usually belong to the group `render`
    /// or `video`. A desktop login is let in without it, which is why OpenCL may fail only over SSH or
    /// in a service. A container has only the ones that it was started with.
    DEVICE_NODE = "device-node", CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR
}

/// `with_kfd` is for ROCm.
pub fn obstacle(machine: &Machine, gpu: &Gpu, with_kfd: bool) -> Option<Reason> {
    let is_card = |node: &&Node| {
        let path = node.path.to_string_lossy();
        path.starts_with("/dev/nvidia") && path.ends_with(|c: char| c.is_ascii_digit())
    };
    let needed: Vec<&Path> = match gpu.module.as_deref() {
        Some("nvidia") => {
            let cards = machine.nodes.iter().filter(is_card);
            let card = cards
                .min_by_key(|node| node.refusal)
                .map_or(Path::new("/dev/nvidia0"), |node| &node.path);
            vec![
                Path::new("/dev/nvidiactl"),
                card,
                Path::new("/dev/nvidia-uvm"),
            ]
        }
        _ => gpu
            .render_node
            .as_deref()
            .into_iter()
            .chain(with_kfd.then_some(Path::new("/dev/kfd")))
            .collect(),
    };
    needed.into_iter().find_map(
        |path| match machine.nodes.iter().find(|node| node.path == path) {
            Some(node) => refused(machine, gpu, node),
            None => Some(missing(machine, gpu, path)),
        },
    )
}

pub fn pass_into_container(maker: Maker) -> String {
    let options = match maker {
        Maker::Nvidia => "--gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility",
        Maker::Amd => "--device /dev/kfd --device /dev/dri",
        Maker::Intel => "--device /dev/dri",
    };
    format!("start the container with the GPU (for Docker, `{options}`)")
}

fn missing(machine: &Machine, gpu: &Gpu, path: &Path) -> Reason {
    let help = match gpu.maker {
        maker if machine.in_container => pass_into_container(maker),
        Maker::Nvidia => "load the modules and create their files (`sudo nvidia-modprobe -u -c 0`)".into(),
        _ if path.ends_with("kfd") => "use a kernel whose amdgpu has compute support (CONFIG_HSA_AMD); `sudo dmesg | grep kfd` tells more".into(),
        _ => "have udev create it (`sudo udevadm trigger`), or let this sandbox see /dev/dri".into(),
    };
    let place = if machine.in_container {
        " in this container"
    } else {
        ""
    };
    Reason::new(
        &DEVICE_NODE,
        format!("{} does not exist{place}", path.display()),
        help,
    )
}

fn refused(machine: &Machine, gpu: &Gpu, node: &Node) -> Option<Reason> {
    const GROUP_READS_AND_WRITES: u32 = 0o060;
    let (errno, path, group) = (node.refusal?, node.path.display(), quoted(&node.group));
    let error = std::io::Error::from_raw_os_error(errno);
    let group_would_do = node.mode & GROUP_READS_AND_WRITES == GROUP_READS_AND_WRITES
        && !node.in_group
        && group != "root";
    let (because, help) = match errno {
        libc::EACCES if group_would_do => (
            format!(
                "{path} is for the group {group} (mode {:o}), which this user is not in",
                node.mode
            ),
            match machine.in_container {
                true => format!("start the container with `--group-add $(stat -c %g {path})`"),
                false => format!("join it (`sudo usermod -aG {group} \"$USER\"`) and log in again"),
            },
        ),
        libc::EACCES => (
            format!(
                "this user may not open {path} (mode {:o}, group {group})",
                node.mode
            ),
            "have a udev rule give it the group render and the mode 660, and join that group"
                .into(),
        ),
        libc::EPERM => (
            format!("{path} may not be opened ({error}), which is how a cgroup bars a device"),
            format!(
                "request the GPU for this job, or {}",
                pass_into_container(gpu.maker)
            ),
        ),
        _ if node.path.ends_with("nvidia-uvm") => (
            format!("{path} cannot be opened ({error}), as happens after a suspend"),
            "reload its module (`sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm`)".into(),
        ),
        _ => (
            format!("{path} cannot be opened ({error})"),
            "look in `dmesg` for the kernel module's complaint".into(),
        ),
    };
    Some(Reason::new(&DEVICE_NODE, because, help))
}
