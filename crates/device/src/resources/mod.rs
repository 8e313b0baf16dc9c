//! What the machine has left for a process, as the system and the GPUs' drivers tell it.

pub mod nvidia_smi;

use clwhy_model::{CardProcess, CardQuestion, CardUse, HostBound, HostRoom, Surroundings};
use clwhy_sys::machine::{Room, gpu_memory, memory_rooms};
use std::path::Path;

/// For a process that waits for the answer, and so is as it was at its failure.
pub fn surroundings(pid: i32, card: Option<CardQuestion>) -> Surroundings {
    let card = card.and_then(|card| match card.is_nvidia {
        true => nvidia_smi::ask(&card, pid),
        false => ask_kernel(&card, pid),
    });
    let rooms = host_rooms(Some(pid));
    Surroundings { rooms, card }
}

fn ask_kernel(card: &CardQuestion, pid: i32) -> Option<CardUse> {
    let memory = gpu_memory(Path::new("/"), card.pci_address.as_deref()?)?;
    let total = memory.total.unwrap_or(card.size);
    let free = total.saturating_sub(memory.used);
    Some(card_use(memory.used, free, memory.processes, pid))
}

/// Sorts out the process that asks from the others. Each has its id, name and bytes.
fn card_use(used: u64, free: u64, processes: Vec<(i32, String, u64)>, pid: i32) -> CardUse {
    let process = |(pid, name, bytes)| CardProcess { pid, name, bytes };
    let all = processes.into_iter().map(process);
    let (own, mut others): (Vec<_>, Vec<_>) = all.partition(|it| it.pid == pid);
    others.sort_by_key(|it| std::cmp::Reverse(it.bytes));
    let own = own.iter().map(|it| it.bytes).reduce(u64::saturating_add);
    CardUse {
        used,
        free,
        own,
        others,
    }
}

/// What each limit leaves of the host's memory. Without an id, for this process.
pub fn host_rooms(pid: Option<i32>) -> Vec<HostRoom> {
    let rooms = memory_rooms(Path::new("/"), pid);
    let all = [
        (HostBound::AddressSpace, rooms.address_space),
        (HostBound::Data, rooms.data),
        (HostBound::Commit, rooms.commit),
        (HostBound::Machine, rooms.machine),
        (HostBound::Cgroup, rooms.cgroup),
    ];
    let known =
        |(bound, room)| Option::map(room, |Room { limit, left }| HostRoom { bound, limit, left });
    all.into_iter().filter_map(known).collect()
}

/// The least that is left for this process. None unless the machine's own memory is known.
pub(crate) fn host_room() -> Option<HostRoom> {
    let rooms = host_rooms(None);
    rooms.iter().find(|it| it.bound == HostBound::Machine)?;
    rooms.into_iter().min_by_key(|it| it.left)
}
