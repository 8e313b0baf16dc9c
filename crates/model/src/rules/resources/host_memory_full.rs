use super::shortage::{Shortage, spell_room};
use crate::host::{HostBound, HostRoom};
use crate::rules::prelude::*;

page! {
    /// The host has no memory left for this process.
    ///
    /// The limit may be far below the machine's memory: `ulimit -v` or `-d`, or the cgroup of a
    /// container or a batch job. At a cgroup's limit or the machine's, the kernel mostly ends the
    /// program with `SIGKILL`, and no call fails.
    "host-memory-full", [CL_OUT_OF_HOST_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES], ["cl*"],
}

/// What a driver may want beside the bytes that are asked for: a malloc arena, or a thread's stack.
const MARGIN: u64 = 64 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum HostMemoryFull {
    Refused(Box<Shortage>, HostRoom),
    /// The kernel ended the process, which held so many bytes of memory objects in the host's memory.
    Killed {
        held: u64,
        room: Option<HostRoom>,
    },
}

fn check(shortage: &Shortage, strict: bool) -> Result<(), HostMemoryFull> {
    let takes_host_memory =
        shortage.shares_host_memory || shortage.is_for_host() || shortage.blames_host;
    let room = shortage.tightest_room(|it| {
        // A GPU's memory takes addresses too.
        it.bound.is_strict() == strict && (takes_host_memory || it.bound == HostBound::AddressSpace)
    });
    let short = room.filter(|it| it.left < shortage.needed().saturating_add(MARGIN));
    fault_if_some(short, |room| {
        HostMemoryFull::Refused(shortage.clone().into(), room)
    })
}

/// By a limit at which allocations fail.
pub fn check_strict_limits(shortage: &Shortage) -> Result<(), HostMemoryFull> {
    check(shortage, true)
}

/// By one at which only some do, such as those of pinned memory.
pub fn check_loose_limits(shortage: &Shortage) -> Result<(), HostMemoryFull> {
    check(shortage, false)
}

/// The kernel has ended a process whose memory objects took `held` bytes.
pub fn killed(held: u64, rooms: Vec<HostRoom>) -> HostMemoryFull {
    let rooms = rooms.into_iter().filter(|it| !it.bound.is_strict());
    let room = rooms.min_by_key(|it| it.limit);
    HostMemoryFull::Killed { held, room }
}

/// The limit as a sentence, and the way out.
fn spell(room: HostRoom) -> (String, &'static str) {
    let (limit, kib) = (bytes(room.limit), room.limit / 1024);
    match room.bound {
        HostBound::AddressSpace => (
            format!(
                "`ulimit -v {kib}` (RLIMIT_AS) allows {limit} of addresses, whether they are used or not"
            ),
            "lift the limit with `ulimit -v unlimited`, or where the batch job sets it",
        ),
        HostBound::Data => (
            format!("`ulimit -d {kib}` (RLIMIT_DATA) allows {limit}"),
            "lift the limit with `ulimit -d unlimited`, or where the batch job sets it",
        ),
        HostBound::Commit if cfg!(windows) => (
            format!("memory and page file let all processes together commit {limit}"),
            "enlarge the page file or end other programs",
        ),
        HostBound::Commit => (
            format!("vm.overcommit_memory is 2, so all processes together may reserve {limit}"),
            "add swap, raise vm.overcommit_ratio or end other programs",
        ),
        HostBound::Cgroup => (
            format!("the cgroup allows {limit}"),
            "raise the memory limit of the container or the job, or hold less at a time",
        ),
        HostBound::Machine => (
            format!("the machine has {limit}"),
            "hold less at a time, or end other programs",
        ),
    }
}

fn bounded_by(room: HostRoom, diagnosis: Diagnosis) -> Diagnosis {
    let (limit, help) = spell(room);
    let cause = match room.bound {
        HostBound::Machine => Cause::Exhausted,
        _ => Cause::Environment,
    };
    diagnosis.cause(cause).note(limit).help(help)
}

impl Rule for HostMemoryFull {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        match self {
            Self::Refused(it, room) => {
                let is_sure = room.bound.is_strict() && room.left < it.needed();
                let (asks, likely) = (it.asks(), if is_sure { "" } else { "likely " });
                let message =
                    format!("{asks}, and the host {likely}has no more memory for this process");
                let diagnosis = Diagnosis::new(message).label(spell_room(*room));
                let shared = || format!("\"{}\" uses the host's memory", it.device);
                let diagnosis =
                    bounded_by(*room, diagnosis).notes(it.shares_host_memory.then(shared));
                let holders = match it.shares_host_memory {
                    true => &it.holders,
                    false => &it.host_holders,
                };
                it.with_holders(holders, it.with_need(diagnosis))
            }
            Self::Killed { held, room } => {
                let message =
                    "the program was stopped by SIGKILL, likely by the kernel for want of memory";
                let held = bytes(*held);
                let diagnosis = Diagnosis::new(message)
                    .cause(Cause::Exhausted)
                    .note("the kernel's count of such kills rose during the run")
                    .note(format!("the program's memory objects took up to {held}"));
                (room.iter()).fold(diagnosis, |it, room| bounded_by(*room, it))
            }
        }
    }
}
