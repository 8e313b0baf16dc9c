//! A clock that is cheap enough to read at every call.

#[cfg(target_arch = "x86_64")]
mod cycles;
#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

use serde::{Deserialize, Serialize};

/// A count that all threads and processes agree on. Its reader finds out its rate.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Clock {
    /// The processor's time stamp counter, which costs a third of the other.
    #[cfg(target_arch = "x86_64")]
    Cycles,
    Monotonic,
}

impl Clock {
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if system::cores_agree_on_cycles() {
            return Self::Cycles;
        }
        Self::Monotonic
    }

    #[inline(always)]
    pub fn ticks(self) -> u64 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Cycles => cycles::read(),
            Self::Monotonic => system::monotonic(),
        }
    }
}
