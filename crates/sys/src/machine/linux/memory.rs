//! How much more of the host's memory a process can take.

use super::{cgroup, limits, number, size, text};
use crate::machine::{MemoryRooms, Room};
use std::path::Path;

/// Without an id, of this process.
pub fn memory_rooms(root: &Path, pid: Option<i32>) -> MemoryRooms {
    let proc = root.join("proc");
    let process = pid.map_or("self".into(), |it| it.to_string());
    let limits = limits(&proc.join(&process));
    let status = text(&proc.join(&process).join("status"));
    let memory = text(&proc.join("meminfo"));
    let room = |limit: Option<u64>, used: Option<u64>| {
        let (limit, left) = (limit?, limit?.saturating_sub(used?));
        Some(Room { limit, left })
    };
    let is_strict = number(&proc.join("sys/vm/overcommit_memory")) == Some(2);
    let commit_limit = size(&memory, "CommitLimit").filter(|_| is_strict);
    let total = size(&memory, "MemTotal");
    let in_use = || Some(total?.saturating_sub(size(&memory, "MemAvailable")?));
    MemoryRooms {
        address_space: room(limits.address_space, size(&status, "VmSize")),
        data: room(limits.data, size(&status, "VmData")),
        commit: room(commit_limit, size(&memory, "Committed_AS")),
        machine: room(total, in_use()),
        cgroup: cgroup::room(root, &process),
    }
}

/// How many processes the kernel has ended for want of memory, at any limit.
pub fn oom_kills() -> Option<i64> {
    procfs::vmstat().ok()?.remove("oom_kill")
}

/// Should memory run out after all, the kernel ends this process and not one of the user's.
pub fn volunteer_for_oom_kill() {
    let _ = procfs::process::Process::myself().and_then(|it| it.set_oom_score_adj(1000));
}

#[cfg(test)]
mod tests {
    use super::super::root_with;
    use super::*;

    /// What the address space, the commit limit, the machine and the cgroup leave.
    fn left(files: &[(&str, &str)]) -> [Option<u64>; 4] {
        let it = memory_rooms(root_with(files).path(), Some(7));
        [it.address_space, it.commit, it.machine, it.cgroup].map(|room| Some(room?.left))
    }

    const MEMINFO: (&str, &str) = (
        "proc/meminfo",
        "MemTotal: 16 kB\nMemAvailable: 8 kB\nCommitLimit: 9 kB\nCommitted_AS: 7 kB\n",
    );

    #[test]
    fn without_a_limit_the_only_room_is_the_available_memory() {
        let unlimited = ("sys/fs/cgroup/memory.max", "max\n");
        let rooms = left(&[MEMINFO, ("proc/7/cgroup", "0::/\n"), unlimited]);
        assert_eq!(rooms, [None, None, Some(8192), None]);
        assert_eq!(left(&[]), [None; 4]);
    }

    #[test]
    fn an_enclosing_cgroup_bounds_the_room_less_what_it_cannot_reclaim() {
        let stat = "anon 2000\ninactive_file 1000\n";
        let [.., cgroup] = left(&[
            ("proc/7/cgroup", "0::/outer/inner\n"),
            ("sys/fs/cgroup/outer/inner/memory.max", "max\n"),
            ("sys/fs/cgroup/outer/memory.max", "5000\n"),
            ("sys/fs/cgroup/outer/memory.current", "3000\n"),
            ("sys/fs/cgroup/outer/memory.stat", stat),
        ]);
        assert_eq!(cgroup, Some(3000));
    }

    #[test]
    fn a_containers_first_version_cgroup_is_found_at_the_top_of_its_mount() {
        let [.., cgroup] = left(&[
            ("proc/7/cgroup", "4:memory:/docker/1f\n3:cpu:/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "1500\n"),
        ]);
        assert_eq!(cgroup, Some(2500));
    }

    #[test]
    fn a_soft_rlimit_and_a_strict_commit_limit_bound_the_room() {
        // Of two rows for one limit, the later counts.
        let limits = text("/proc/self/limits".as_ref()) + "\nMax address space 5000 9000 bytes";
        let rooms = left(&[
            MEMINFO,
            ("proc/7/limits", &limits),
            ("proc/7/status", "VmSize:\t 4 kB\nVmData:\t 1 kB\n"),
            ("proc/sys/vm/overcommit_memory", "2\n"),
        ]);
        assert_eq!(rooms, [Some(904), Some(2048), Some(8192), None]);
    }
}
