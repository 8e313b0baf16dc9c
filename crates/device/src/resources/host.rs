//! How much more of the host's memory a process can take.

use super::{cgroup, field, number, text};
use clwhy_model::{HostBound, HostRoom};
use std::path::Path;

/// What each limit leaves. `process` is a folder of `/proc`.
pub fn rooms(root: &Path, process: &str) -> Vec<HostRoom> {
    let proc = root.join("proc");
    let [limits, status] = ["limits", "status"].map(|name| text(&proc.join(process).join(name)));
    let memory = text(&proc.join("meminfo"));
    let kib = |text: &str, name| field(text, name)?.checked_mul(1024);
    let room = |bound, limit: Option<u64>, used: Option<u64>| {
        let (limit, left) = (limit?, limit?.saturating_sub(used?));
        Some(HostRoom { bound, limit, left })
    };
    let is_strict = number(&proc.join("sys/vm/overcommit_memory")) == Some(2);
    let commit_limit = kib(&memory, "CommitLimit:").filter(|_| is_strict);
    let total = kib(&memory, "MemTotal:");
    let in_use = || Some(total?.saturating_sub(kib(&memory, "MemAvailable:")?));
    let rooms = [
        room(
            HostBound::AddressSpace,
            field(&limits, "Max address space"),
            kib(&status, "VmSize:"),
        ),
        room(
            HostBound::Data,
            field(&limits, "Max data size"),
            kib(&status, "VmData:"),
        ),
        room(
            HostBound::Commit,
            commit_limit,
            kib(&memory, "Committed_AS:"),
        ),
        room(HostBound::Machine, total, in_use()),
        cgroup::room(root, process),
    ];
    rooms.into_iter().flatten().collect()
}

/// The least that is left for this process. None unless the machine's own memory is known.
pub fn room() -> Option<HostRoom> {
    tightest(rooms(Path::new("/"), "self"))
}

fn tightest(rooms: Vec<HostRoom>) -> Option<HostRoom> {
    rooms.iter().find(|it| it.bound == HostBound::Machine)?;
    rooms.into_iter().min_by_key(|it| it.left)
}

/// How many processes the kernel has ended for want of memory, at any limit.
pub fn oom_kills() -> Option<u64> {
    field(&text(Path::new("/proc/vmstat")), "oom_kill")
}

/// Should memory run out after all, the kernel ends this process and not one of the user's.
pub fn volunteer_for_oom_kill() {
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resources::root_with;

    fn room_with(files: &[(&str, &str)]) -> Option<(HostBound, u64)> {
        let room = tightest(rooms(root_with(files).path(), "7"))?;
        Some((room.bound, room.left))
    }

    const MEMINFO: (&str, &str) = (
        "proc/meminfo",
        "MemTotal: 16 kB\nMemAvailable: 8 kB\nCommitLimit: 9 kB\nCommitted_AS: 7 kB\n",
    );

    #[test]
    fn without_a_tighter_limit_the_room_is_the_available_memory() {
        let unlimited = ("sys/fs/cgroup/memory.max", "max\n");
        let room = room_with(&[MEMINFO, ("proc/7/cgroup", "0::/\n"), unlimited]);
        assert_eq!(room, Some((HostBound::Machine, 8192)));
        assert_eq!(room_with(&[]), None);
    }

    #[test]
    fn an_enclosing_cgroup_bounds_the_room_less_what_it_cannot_reclaim() {
        let room = room_with(&[
            MEMINFO,
            ("proc/7/cgroup", "0::/outer/inner\n"),
            ("sys/fs/cgroup/outer/inner/memory.max", "max\n"),
            ("sys/fs/cgroup/outer/memory.max", "5000\n"),
            ("sys/fs/cgroup/outer/memory.current", "3000\n"),
            (
                "sys/fs/cgroup/outer/memory.stat",
                "anon 2000\ninactive_file 1000\n",
            ),
        ]);
        assert_eq!(room, Some((HostBound::Cgroup, 3000)));
    }

    #[test]
    fn a_containers_first_version_cgroup_is_found_at_the_top_of_its_mount() {
        let room = room_with(&[
            MEMINFO,
            ("proc/7/cgroup", "4:memory:/docker/1f\n3:cpu:/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "1500\n"),
        ]);
        assert_eq!(room, Some((HostBound::Cgroup, 2500)));
    }

    #[test]
    fn a_soft_rlimit_and_a_strict_commit_limit_bound_the_room() {
        let limits =
            "Max data size    unlimited  unlimited  bytes\nMax address space   5000  9000  bytes\n";
        let status = ("proc/7/status", "VmSize:\t 4 kB\nVmData:\t 1 kB\n");
        let room = room_with(&[MEMINFO, ("proc/7/limits", limits), status]);
        assert_eq!(room, Some((HostBound::AddressSpace, 904)));
        let room = room_with(&[MEMINFO, ("proc/sys/vm/overcommit_memory", "2\n")]);
        assert_eq!(room, Some((HostBound::Commit, 2048)));
    }
}
