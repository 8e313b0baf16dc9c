use super::prelude::*;
use crate::family::DriverFamily;
use clwhy_sys::machine::{BARRED, DENIED, DeviceFile, Gpu, Machine, Maker};

page! {
    /// A GPU's file under `/dev` is missing or may not be opened.
    ///
    /// Intel's and Mesa's drivers need `/dev/dri/renderD*`, ROCm also `/dev/kfd`, and NVIDIA's
    /// `/dev/nvidiactl`, `/dev/nvidia0` and `/dev/nvidia-uvm`. libmali needs `/dev/mali0`, and Qualcomm's
    /// driver `/dev/dma_heap/system` and, with kgsl, `/dev/kgsl-3d0`. They usually belong to the group `render`
    /// or `video`. A desktop login is let in without it, which is why OpenCL may fail only over SSH or
    /// in a service. A container has only the ones that it was started with.
    "device-node", [CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the file and its `errno`, if it is there.
pub struct DeviceNode<'a>(&'a Machine, Maker, &'a Path, Option<(&'a DeviceFile, i32)>);

/// Some drivers need more than the GPU's own file.
pub fn check<'a>(
    machine: &'a Machine,
    gpu: &'a Gpu,
    driver: Option<DriverFamily>,
) -> Option<DeviceNode<'a>> {
    let mut needed = Vec::from_iter(gpu.render_node.as_deref());
    match gpu.module.as_deref() {
        Some("mali") => needed = vec!["/dev/mali0".as_ref()],
        Some("kgsl") => needed = vec!["/dev/kgsl-3d0".as_ref()],
        _ => {}
    }
    match driver {
        Some(DriverFamily::Rocm) => needed.push("/dev/kfd".as_ref()),
        // Its releases differ in the heap that they use, so any will do.
        Some(DriverFamily::Adreno) => {
            let heaps = machine.nodes.iter().filter(|it| it.is_heap());
            let best = heaps.min_by_key(|it| it.refusal).map(|it| &*it.path);
            needed.extend(
                best.or(machine
                    .in_container
                    .then_some("/dev/dma_heap/system".as_ref())),
            );
        }
        _ => {}
    }
    if gpu.module.as_deref() == Some("nvidia") {
        let cards = machine.nodes.iter().filter(|it| it.is_nvidia_card);
        let best = cards.min_by_key(|it| it.refusal);
        let card = best.map_or("/dev/nvidia0".as_ref(), |it| &*it.path);
        needed = vec!["/dev/nvidiactl".as_ref(), card, "/dev/nvidia-uvm".as_ref()];
    }
    needed.into_iter().find_map(|path| {
        let refused = match machine.node(path) {
            Some(node) => Some((node, node.refusal?)),
            None => None,
        };
        Some(DeviceNode(machine, gpu.maker, path, refused))
    })
}

impl Rule for DeviceNode<'_> {
    fn describe(&self) -> Diagnosis {
        const GROUP_READS_AND_WRITES: u32 = 0o060;
        let Self(machine, maker, file, refused) = *self;
        let (path, pass) = (file.display(), advice::pass_into_container(machine, maker));
        let Some((node, errno)) = refused else {
            if machine.in_container {
                return Diagnosis::new(format!("{path} does not exist in this container"))
                    .help(pass);
            }
            return Diagnosis::new(format!("{path} does not exist")).help(match maker {
                Maker::Nvidia => "load the modules and create their files (`sudo nvidia-modprobe -u -c 0`)",
                _ if file.ends_with("kfd") => "use a kernel whose amdgpu has compute support (CONFIG_HSA_AMD); `sudo dmesg | grep kfd` tells more",
                _ if !file.starts_with("/dev/dri") => "have udev create it (`sudo udevadm trigger`), or let this sandbox see it",
                _ => "have udev create it (`sudo udevadm trigger`), or let this sandbox see /dev/dri",
            });
        };
        let (mode, group) = (node.mode, quoted(&node.group));
        let error = std::io::Error::from_raw_os_error(errno);
        let is_for_group = mode & GROUP_READS_AND_WRITES == GROUP_READS_AND_WRITES;
        match errno {
            DENIED if is_for_group && !node.in_group && group != "root" => {
                let message = format!(
                    "{path} is for the group {group} (mode {mode:o}), which this user is not in"
                );
                Diagnosis::new(message).help(match machine.in_container {
                    true => format!("start the container with `--group-add $(stat -c %g {path})`"),
                    false => {
                        format!("join it (`sudo usermod -aG {group} \"$USER\"`) and log in again")
                    }
                })
            }
            DENIED => Diagnosis::new(format!(
                "this user may not open {path} (mode {mode:o}, group {group})"
            ))
            .help(
                "have a udev rule give it the group render and the mode 660, and join that group",
            ),
            BARRED => Diagnosis::new(format!(
                "{path} may not be opened ({error}), which is how a cgroup bars a device"
            ))
            .help(format!("request the GPU for this job, or {pass}")),
            _ if file.ends_with("nvidia-uvm") => Diagnosis::new(format!(
                "{path} cannot be opened ({error}), as happens after a suspend"
            ))
            .help("reload its module (`sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm`)"),
            _ => Diagnosis::new(format!("{path} cannot be opened ({error})"))
                .help("look in `dmesg` for the kernel module's complaint"),
        }
    }
}
