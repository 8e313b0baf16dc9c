//! How a trace leaves the probe.
//!
//! Each thread writes [`record`]s into a [`ring`] in shared memory, where they outlive a crash. The
//! clwhy process stores those bytes as they are. Each process has one more ring, for [`Note`]s.

pub mod pointee;
pub mod record;
pub mod ring;

use crate::PlacedStack;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraceSettings {
    /// Where rings are given out.
    pub socket: PathBuf,
    pub clock: Clock,
    pub timing: Timing,
}

/// Which commands get an event, for their times on the device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Timing {
    /// The program's queues stay as they are.
    Off,
    All,
    Sampled,
    /// Sampled where timing is known to be slow, and elsewhere all.
    ByDevice,
}

/// The size of a launch, by whose magnitude it is sampled. A dimension that is not given is 0.
#[inline]
pub fn work_items(global_size: [u64; 3]) -> u64 {
    (global_size.into_iter()).fold(1, |all, size| all.saturating_mul(size.max(1)))
}

/// What the clwhy process must act on before it stores the records that follow.
#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    /// The name of the executable. It comes first.
    Process(String),
    Stack(u32, PlacedStack),
}

impl Note {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }

    pub fn all_in(mut bytes: &[u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let note;
            (note, bytes) = postcard::take_from_bytes(bytes).ok()?;
            Some(note)
        })
    }
}

/// A count that all threads and processes agree on. The clwhy process finds out its rate.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Clock {
    /// The processor's time stamp counter, which costs a third of the other.
    Cycles,
    Monotonic,
}

impl Clock {
    pub fn best() -> Self {
        const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
        const POWER_FEATURES: u32 = 0x8000_0007;
        const INVARIANT_COUNTER: u32 = 1 << 8;
        let is_invariant = std::arch::x86_64::__cpuid(POWER_FEATURES).edx & INVARIANT_COUNTER != 0;
        match std::fs::read_to_string(SOURCE).unwrap_or_default().trim() {
            "tsc" => Self::Cycles,
            // Linux takes these when it has found the counters of two cores to differ.
            "hpet" | "acpi_pm" => Self::Monotonic,
            _ if is_invariant => Self::Cycles,
            _ => Self::Monotonic,
        }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn ticks(self) -> u64 {
        match self {
            // SAFETY: every x86-64 processor has the instruction, and it changes nothing.
            Self::Cycles => unsafe { std::arch::x86_64::_rdtsc() },
            Self::Monotonic => {
                let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
                now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
            }
        }
    }
}
