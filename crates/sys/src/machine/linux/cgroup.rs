//! The limits of a process's cgroup and those above it, in either version of cgroups.

use super::{field, number, text};
use crate::machine::Room;
use procfs::{FromRead, ProcessCGroups};
use std::path::{Path, PathBuf};

/// The files whose limit the kernel ends a process at.
pub const MEMORY_LIMITS: [&str; 2] = ["memory.max", "memory.limit_in_bytes"];

/// `process` is a folder of `/proc`.
fn folders(root: &Path, process: &str, controller: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let memberships = ProcessCGroups::from_file(root.join("proc").join(process).join("cgroup"));
    for group in memberships.into_iter().flatten() {
        let mount = match &group.controllers[..] {
            [] => "",
            names if names.iter().any(|it| it == controller) => controller,
            _ => continue,
        };
        // In a container the mount's top is the container's own group, so that is read too.
        let groups = Path::new(group.pathname.trim_start_matches('/')).ancestors();
        folders.extend(groups.map(|group| root.join("sys/fs/cgroup").join(mount).join(group)));
    }
    folders
}

fn limit_in(folder: &Path, files: &[&str]) -> Option<u64> {
    /// The first version writes a number near 2^63 for no limit.
    const UNLIMITED: u64 = 1 << 62;
    let limits = files.iter().filter_map(|file| number(&folder.join(file)));
    limits.filter(|limit| *limit < UNLIMITED).min()
}

/// The tightest that any of these files sets on this process.
pub fn limit(root: &Path, controller: &str, files: &[&str]) -> Option<u64> {
    let folders = folders(root, "self", controller);
    folders.iter().filter_map(|it| limit_in(it, files)).min()
}

/// The least that any group leaves, counting the cache that it can drop as free.
pub fn room(root: &Path, process: &str) -> Option<Room> {
    let room_in = |folder: &PathBuf| {
        let limit = limit_in(folder, &[MEMORY_LIMITS[0], MEMORY_LIMITS[1], "memory.high"])?;
        let usage = number(&folder.join("memory.current"))
            .or_else(|| number(&folder.join("memory.usage_in_bytes")));
        let stat = text(&folder.join("memory.stat"));
        let figure = |name| field(&stat, name, ' ').parse().ok();
        let cache = figure("total_inactive_file").or_else(|| figure("inactive_file"));
        let left = limit.saturating_sub(usage.unwrap_or(0).saturating_sub(cache.unwrap_or(0)));
        Some(Room { limit, left })
    };
    let folders = folders(root, process, "memory");
    folders.iter().filter_map(room_in).min_by_key(|it| it.left)
}
