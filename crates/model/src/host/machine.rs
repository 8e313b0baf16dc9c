//! What only the machine can tell: the time, and the limits and other users of its memory.

use super::gauge::Gauge;
use serde::{Deserialize, Serialize};

/// A GPU with memory of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CardQuestion {
    pub name: String,
    pub is_nvidia: bool,
    /// `0000:01:00.0`
    pub pci_address: Option<String>,
    pub size: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Surroundings {
    pub rooms: Vec<HostRoom>,
    pub card: Option<CardUse>,
}

/// What one limit leaves of the host's memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostRoom {
    pub bound: HostBound,
    pub limit: u64,
    pub left: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HostBound {
    AddressSpace,
    Data,
    /// `vm.overcommit_memory` is 2.
    Commit,
    Cgroup,
    Machine,
}

impl HostBound {
    /// Whether `malloc` fails at it. At the others it is mostly the kernel that ends a process.
    pub fn is_strict(self) -> bool {
        matches!(self, Self::AddressSpace | Self::Data | Self::Commit)
    }

    /// Completes "the N bytes ...".
    pub fn remainder(self) -> &'static str {
        match self {
            Self::AddressSpace => "left under `ulimit -v`",
            Self::Data => "left under `ulimit -d`",
            Self::Commit => "left under the kernel's commit limit",
            Self::Cgroup => "left under the cgroup's limit",
            Self::Machine => "free on the host",
        }
    }
}

/// A GPU's memory as its driver counts it, over all processes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CardUse {
    pub used: u64,
    pub free: u64,
    /// None where this process is not listed, as in a container.
    pub own: Option<u64>,
    pub others: Vec<CardProcess>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CardProcess {
    pub pid: i32,
    pub name: String,
    pub bytes: u64,
}

/// The machine, and the settings of the process.
pub trait Machine {
    /// A steady clock that is cheap to read, and may lag by some milliseconds.
    fn now(&self) -> std::time::Duration;

    /// Where the sums of the device with this index are kept, or those of the host.
    fn gauge(&self, device: Option<usize>) -> &'static Gauge;

    /// The bytes that `ulimit` leaves, at the cost of a few system calls. None without a limit.
    fn room_under_ulimit(&self) -> Option<u64>;

    /// The limits on this process, and who uses the card. This waits.
    fn surroundings(&self, card: Option<CardQuestion>) -> Surroundings;

    /// The process's `RLIMIT_STACK`, if it has one.
    fn stack_limit(&self) -> Option<u64>;

    /// The decimal mark of the program's C locale.
    fn decimal_mark(&self) -> char;
}
