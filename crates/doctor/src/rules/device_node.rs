use super::prelude::*;
use clwhy_sys::machine::{BARRED, DENIED, DeviceFile, Gpu, Machine, Maker};

page! {
    /// A GPU's file under `/dev` is missing or may not be opened.
    ///
    /// Intel's and Mesa's drivers need `/dev/dri/renderD*`, ROCm also `/dev/kfd`, and NVIDIA's
    /// `/dev/nvidiactl`, `/dev/nvidia0` and `/dev/nvidia-uvm`. They usually belong to the group `render`
    /// or `video`. A desktop login is let in without it, which is why OpenCL may fail only over SSH or
    /// in a service. A container has only the ones that it was started with.
    "device-node", [CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the file and its `errno`, if it is there.
pub struct DeviceNode<'a>(&'a Machine, Maker, &'a Path, Option<(&'a DeviceFile, i32)>);

/// `with_kfd` is for ROCm.
pub fn check<'a>(machine: &'a Machine, gpu: &'a Gpu, with_kfd: bool) -> Option<DeviceNode<'a>> {
    let mut needed = Vec::from_iter(gpu.render_node.as_deref());
    needed.extend(with_kfd.then_some(Path::new("/dev/kfd")));
    if gpu.module.as_deref() == Some("nvidia") {
        let cards = machine.nodes.iter().filter(|it| it.is_nvidia_card);
        let best = cards.min_by_key(|it| it.refusal);
        let card = best.map_or("/dev/nvidia0".as_ref(), |it| &*it.path);
        needed = vec!["/dev/nvidiactl".as_ref(), card, "/dev/nvidia-uvm".as_ref()];
    }
    needed.into_iter().find_map(|path| {
        let refused = match machine.nodes.iter().find(|it| it.path == path) {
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
        let (path, pass) = (file.display(), advice::pass_into_container(maker));
        let Some((node, errno)) = refused else {
            if machine.in_container {
                return Diagnosis::new(format!("{path} does not exist in this container"))
                    .help(pass);
            }
            return Diagnosis::new(format!("{path} does not exist")).help(match maker {
                Maker::Nvidia => "load the modules and create their files (`sudo nvidia-modprobe -u -c 0`)",
                _ if file.ends_with("kfd") => "use a kernel whose amdgpu has compute support (CONFIG_HSA_AMD); `sudo dmesg | grep kfd` tells more",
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
