//! Reads the machine's facts from `/proc`, `/sys`, `/dev` and `/etc`. Each `root` is `/`, or a test's
//! likeness of it.

mod cgroup;
mod gpu_memory;
mod gpus;
mod memory;
mod on_chip;

pub use gpu_memory::gpu_memory;
pub use memory::{memory_rooms, oom_kills, volunteer_for_oom_kill};

use super::{Machine, Maker, ProcessLimits, Registry};
use procfs::FromRead;
use procfs::process::LimitValue;
use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};
use std::path::Path;

/// The `errno` of a file that this user may not open, and of a device that a cgroup bars.
pub const DENIED: i32 = libc::EACCES;
pub const BARRED: i32 = libc::EPERM;

pub fn read(root: &Path) -> Machine {
    let read = |path: &str| text(&root.join(path));
    let release = read("etc/os-release") + "\n" + &read("usr/lib/os-release");
    let setting = |name| field(&release, name, '=').trim_matches(['"', '\'']);
    let ids = [setting("ID"), setting("ID_LIKE")].join(" ");
    let mut nodes = gpus::nodes(root);
    let gpus = gpus::all(root, &nodes);
    if gpus.iter().all(|it| it.maker != Maker::Qualcomm) {
        nodes.retain(|it| !it.is_heap());
    }
    let markers = [
        ".dockerenv",
        "run/.containerenv",
        ".singularity.d",
        "run/secrets/kubernetes.io",
    ];
    Machine {
        system: setting("PRETTY_NAME").into(),
        system_ids: ids.split_whitespace().map(Into::into).collect(),
        kernel: read("proc/sys/kernel/osrelease"),
        processor: processor(root),
        memory: size(&read("proc/meminfo"), "MemTotal"),
        in_container: markers.iter().any(|marker| root.join(marker).exists()),
        gpus,
        nvidia_module: gpus::nvidia_version(&read("proc/driver/nvidia/version")),
        limits: ProcessLimits {
            cgroup_memory: cgroup::limit(root, "memory", &cgroup::MEMORY_LIMITS),
            cgroup_tasks: cgroup::limit(root, "pids", &["pids.max"]),
            ..limits(&root.join("proc/self"))
        },
        nodes,
        registry: None,
    }
}

pub fn registry() -> Option<Registry> {
    None
}

/// An Arm processor has no name there, so the board's stands for it.
fn processor(root: &Path) -> String {
    match field(&text(&root.join("proc/cpuinfo")), "model name", ':') {
        "" => text(&root.join("sys/firmware/devicetree/base/model")).replace('\0', ""),
        name => name.into(),
    }
}

/// Without those of its cgroups. `process` is a folder of `/proc`.
fn limits(process: &Path) -> ProcessLimits {
    let Ok(all) = procfs::process::Limits::from_file(process.join("limits")) else {
        return ProcessLimits::default();
    };
    let value = |limit| match limit {
        LimitValue::Value(value) => Some(value),
        LimitValue::Unlimited => None,
    };
    ProcessLimits {
        address_space: value(all.max_address_space.soft_limit),
        hard_address_space: value(all.max_address_space.hard_limit),
        data: value(all.max_data_size.soft_limit),
        file_size: value(all.max_file_size.soft_limit),
        open_files: value(all.max_open_files.soft_limit),
        processes: value(all.max_processes.soft_limit),
        ..ProcessLimits::default()
    }
}

pub fn user_name() -> Option<String> {
    account_name(Path::new("/etc/passwd"), rustix::process::getuid().as_raw())
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// Why libraries cannot be built in this folder and loaded from it, to follow its name.
pub fn why_unfit_for_libraries(folder: &Path) -> String {
    let Some(existing) = folder.ancestors().find(|path| path.exists()) else {
        return "cannot be created".into();
    };
    let mount = statvfs(existing).ok();
    let detail = match (access(existing, Access::WRITE_OK), mount) {
        _ if !existing.is_dir() => format!("{} is not a directory", existing.display()),
        (Err(error), _) => std::io::Error::from(error).to_string(),
        (_, Some(mount)) if mount.f_blocks == 0 => return "is not writable".into(),
        (_, Some(mount)) if mount.f_flag.contains(StatVfsMountFlags::NOEXEC) => {
            return "is on a file system that is mounted noexec".into();
        }
        (_, Some(mount)) if mount.f_bavail.saturating_mul(mount.f_frsize) < 1 << 20 => {
            "the disk is full".into()
        }
        _ => return "cannot be used".into(),
    };
    format!("is not writable ({detail})")
}

/// The name of the user or group that has this number in `table`.
fn account_name(table: &Path, id: u32) -> Option<String> {
    let (table, id) = (text(table), id.to_string());
    let row = table.lines().find(|it| it.split(':').nth(2) == Some(&id))?;
    row.split(':').next().map(Into::into)
}

/// Empty if it cannot be read.
fn text(path: &Path) -> String {
    let bytes = std::fs::read(path).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim().into()
}

fn number(path: &Path) -> Option<u64> {
    text(path).parse().ok()
}

/// Empty if no line has it. The types of `procfs` for such tables refuse a whole file in which one of
/// the usual lines is missing.
fn field<'a>(table: &'a str, name: &str, separator: char) -> &'a str {
    let mut pairs = table.lines().filter_map(|line| line.split_once(separator));
    let found = pairs.find(|(key, _)| key.trim() == name);
    found.map_or("", |(_, value)| value.trim())
}

/// In bytes, from a line such as `MemTotal: 16 kB`.
fn size(table: &str, name: &str) -> Option<u64> {
    let amount = field(table, name, ':');
    let (count, unit) = match amount.split_once(' ') {
        Some((count, "kB" | "KiB")) => (count, 1 << 10),
        Some((count, "MiB")) => (count, 1 << 20),
        _ => (amount, 1),
    };
    count.parse::<u64>().ok()?.checked_mul(unit)
}

#[cfg(test)]
fn root_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    root
}
