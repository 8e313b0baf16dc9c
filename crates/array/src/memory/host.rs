//! Whether the host can give memory.
//!
//! The system promises memory that it lacks, and kills the process when the pages are written. Some
//! CPU drivers abort when the address space is limited. So both are asked about first.

use super::lock;
use crate::error::{Memory, Result, Shortage};
use std::fs::read_to_string;
use std::path::Path;
use std::sync::Mutex;

/// Left for the driver and the rest of the program.
const MARGIN: usize = 64 << 20;
/// What may be taken out of the margin before the system is asked again.
const CREDIT: usize = 8 << 20;

/// What is left of the credit. It is locked while memory is taken, so two threads cannot count on the same.
static UNCHECKED: Mutex<usize> = Mutex::new(0);

/// Lets `commit` take `bytes`, if they are there.
pub fn take<T>(bytes: usize, commit: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut credit = lock(&UNCHECKED);
    *credit = match credit.checked_sub(bytes) {
        Some(rest) => rest,
        None => check(bytes).map(|()| CREDIT)?,
    };
    commit()
}

/// Checks a large request before its first part is taken.
pub fn admit(bytes: usize) -> Result<()> {
    if bytes > CREDIT { check(bytes) } else { Ok(()) }
}

fn check(bytes: usize) -> Result<()> {
    let free = free_memory(Path::new("/")).map_or(usize::MAX, |free| free.saturating_sub(MARGIN));
    let available = addressable(bytes.min(free));
    if available < bytes {
        return Err(Shortage::new(Memory::Host, bytes as u64, available as u64).into());
    }
    Ok(())
}

/// Whether there is room for a thread's stack and for what starting it allocates.
pub fn has_slack() -> bool {
    can_allocate(4 << 20)
}

fn can_allocate(bytes: usize) -> bool {
    let mut block = Vec::<u8>::new();
    let result = block.try_reserve_exact(bytes);
    std::hint::black_box(&block);
    result.is_ok()
}

/// How many of `bytes` the allocator grants, untouched, under `ulimit` and the commit limit.
fn addressable(bytes: usize) -> usize {
    let is_granted = |bytes: usize| can_allocate(bytes.saturating_add(MARGIN));
    if is_granted(bytes) {
        return bytes;
    }
    let powers = (20..usize::BITS).rev().map(|power| 1 << power);
    powers.fold(0, |sum, more| {
        let fits = sum + more < bytes && is_granted(sum + more);
        if fits { sum + more } else { sum }
    })
}

/// The names that a version of Linux's control groups gives things.
struct Cgroups {
    controller: &'static str,
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The page cache, which counts as used but is given up on demand.
    cache: [&'static str; 2],
}

const VERSIONS: [Cgroups; 2] = [
    Cgroups {
        controller: "",
        mount: "sys/fs/cgroup",
        limit: "memory.max",
        usage: "memory.current",
        cache: ["active_file", "inactive_file"],
    },
    Cgroups {
        controller: "memory",
        mount: "sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cache: ["total_active_file", "total_inactive_file"],
    },
];

impl Cgroups {
    fn room_in(&self, folder: &Path) -> Option<usize> {
        let read = |name| read_to_string(folder.join(name)).unwrap_or_default();
        let number = |name| read(name).trim().parse::<usize>().ok();
        let (limit, usage) = (number(self.limit)?, number(self.usage)?);
        let counts = read("memory.stat");
        let cache = self.cache.iter().filter_map(|name| field(&counts, name));
        Some(limit.saturating_sub(usage.saturating_sub(cache.sum())))
    }

    /// The least room in the process's group and those above it.
    fn room(&self, root: &Path, memberships: &str) -> Option<usize> {
        let group = memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
            let mut names = controllers.split(',');
            names.any(|name| name == self.controller).then_some(path)
        })?;
        let mount = root.join(self.mount);
        let folders = Path::new(group).ancestors().map(|group| mount.join(group));
        folders.filter_map(|folder| self.room_in(&folder)).min()
    }
}

/// The bytes that can be written without swapping or being killed. Only Linux tells.
fn free_memory(root: &Path) -> Option<usize> {
    let read = |name| read_to_string(root.join(name)).unwrap_or_default();
    let machine = field(&read("proc/meminfo"), "MemAvailable:")
        .map(|kibibytes| kibibytes.saturating_mul(1024));
    let memberships = read("proc/self/cgroup");
    let groups = VERSIONS.iter().filter_map(|it| it.room(root, &memberships));
    groups.chain(machine).min()
}

fn field(table: &str, name: &str) -> Option<usize> {
    let mut words = table.split_whitespace().skip_while(|word| *word != name);
    words.nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free_with(files: &[(&str, &str)]) -> Option<usize> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        free_memory(root.path())
    }

    const MACHINE: (&str, &str) = ("proc/meminfo", "MemFree: 1 kB\nMemAvailable:   8 kB\n");

    #[test]
    fn without_a_group_it_is_what_the_machine_has() {
        assert_eq!(free_with(&[MACHINE]), Some(8192));
        assert_eq!(free_with(&[]), None);
    }

    #[test]
    fn a_parent_group_limits_its_children_and_its_cache_is_free() {
        let files = [
            MACHINE,
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/step/memory.current", "100\n"),
            ("sys/fs/cgroup/job/memory.max", "1000\n"),
            ("sys/fs/cgroup/job/memory.current", "900\n"),
            (
                "sys/fs/cgroup/job/memory.stat",
                "anon 600\ninactive_file 200\nactive_file 100\n",
            ),
        ];
        assert_eq!(free_with(&files), Some(400));
    }

    #[test]
    fn a_container_sees_its_own_old_style_group_at_the_root() {
        let files = [
            MACHINE,
            ("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1f\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "300\n"),
        ];
        assert_eq!(free_with(&files), Some(700));
    }
}
