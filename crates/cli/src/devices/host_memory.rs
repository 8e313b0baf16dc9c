//! How much more of the host's memory this process can take, as Linux tells it.

use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Room {
    pub bytes: u64,
    /// Completes "the N bytes ...".
    pub source: String,
}

/// The least that the machine, any enclosing cgroup and the process's own limits leave.
pub fn room() -> Option<Room> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let limits = [
        (Resource::As, "VmSize:", "left under `ulimit -v`"),
        (Resource::Data, "VmData:", "left under `ulimit -d`"),
    ];
    let own = limits.into_iter().filter_map(|(resource, used, source)| {
        let used = field(&status, used)? << 10;
        Some(Room::new(
            getrlimit(resource).current?.saturating_sub(used),
            source,
        ))
    });
    own.chain([system_room(Path::new("/"))?])
        .min_by_key(|room| room.bytes)
}

/// Should memory run out after all, the kernel ends this process and not one of the user's.
pub fn volunteer_for_oom_kill() {
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
}

impl Room {
    fn new(bytes: u64, source: &str) -> Self {
        let source = source.to_owned();
        Self { bytes, source }
    }
}

fn system_room(root: &Path) -> Option<Room> {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let available = field(&read(&root.join("proc/meminfo")), "MemAvailable:")? << 10;
    let mut least = Room::new(available, "free on the host");
    for membership in read(&root.join("proc/self/cgroup")).lines() {
        let (mount, group, limits, usage, cache) =
            match membership.splitn(3, ':').collect::<Vec<_>>()[..] {
                [_, "", group] => (
                    "",
                    group,
                    &["memory.max", "memory.high"][..],
                    "memory.current",
                    "inactive_file",
                ),
                [_, controllers, group] if controllers.split(',').any(|name| name == "memory") => {
                    let limits = &["memory.limit_in_bytes"][..];
                    (
                        "memory",
                        group,
                        limits,
                        "memory.usage_in_bytes",
                        "total_inactive_file",
                    )
                }
                _ => continue,
            };
        // In a container the mount's top is the container's own group, so that is read too.
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let folder = root.join("sys/fs/cgroup").join(mount).join(group);
            let number = |name: &str| read(&folder.join(name)).trim().parse::<u64>().ok();
            let Some(limit) = limits.iter().filter_map(|name| number(name)).min() else {
                continue;
            };
            let reclaimable = field(&read(&folder.join("memory.stat")), cache).unwrap_or(0);
            let left = limit.saturating_sub(number(usage).unwrap_or(0).saturating_sub(reclaimable));
            if left < least.bytes {
                least = Room::new(left, "left under the cgroup's limit");
            }
        }
    }
    Some(least)
}

/// The number after `name` in lines of `name number`.
fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        (words.next()? == name).then(|| words.next()?.parse().ok())?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn room_with(files: &[(&str, &str)]) -> Option<Room> {
        let root = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        system_room(root.path())
    }

    const MEMINFO: (&str, &str) = ("proc/meminfo", "MemTotal: 16 kB\nMemAvailable: 8 kB\n");

    #[test]
    fn without_a_tighter_cgroup_the_room_is_the_available_memory() {
        let unlimited = ("sys/fs/cgroup/memory.max", "max\n");
        let room = room_with(&[MEMINFO, ("proc/self/cgroup", "0::/\n"), unlimited]);
        assert_eq!(room, Some(Room::new(8192, "free on the host")));
        assert_eq!(room_with(&[]), None);
    }

    #[test]
    fn an_enclosing_cgroup_bounds_the_room_less_what_it_cannot_reclaim() {
        let room = room_with(&[
            MEMINFO,
            ("proc/self/cgroup", "0::/outer/inner\n"),
            ("sys/fs/cgroup/outer/inner/memory.max", "max\n"),
            ("sys/fs/cgroup/outer/memory.max", "5000\n"),
            ("sys/fs/cgroup/outer/memory.current", "3000\n"),
            (
                "sys/fs/cgroup/outer/memory.stat",
                "anon 2000\ninactive_file 1000\n",
            ),
        ]);
        assert_eq!(room, Some(Room::new(3000, "left under the cgroup's limit")));
    }

    #[test]
    fn a_containers_first_version_cgroup_is_found_at_the_top_of_its_mount() {
        let room = room_with(&[
            MEMINFO,
            ("proc/self/cgroup", "4:memory:/docker/1f\n3:cpu:/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "1500\n"),
        ]);
        assert_eq!(room.unwrap().bytes, 2500);
    }
}
