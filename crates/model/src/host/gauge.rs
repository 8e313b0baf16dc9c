//! The sums of an account, in words that the clwhy process can read whatever becomes of the program.

use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// No machine backs an allocation above this, though NVIDIA creates one. It would swamp the sums.
const LARGEST_COUNTED: u64 = 1 << 50;
const NAME_BYTES: usize = 128;

/// All zeros is an empty one.
#[repr(C)]
pub struct Gauge {
    pub created: Level,
    pub committed: Level,
    size: AtomicU64,
    name: [AtomicU8; NAME_BYTES],
}

/// Bytes, now and at their highest.
#[derive(Default)]
#[repr(C)]
pub struct Level {
    now: AtomicU64,
    peak: AtomicU64,
}

/// The most that one process has held on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Peak {
    /// None for the host.
    pub device: Option<String>,
    pub size: u64,
    pub created: u64,
    pub committed: u64,
}

impl Level {
    pub fn now(&self) -> u64 {
        self.now.load(Relaxed)
    }

    pub(crate) fn add(&self, size: u64) {
        if size <= LARGEST_COUNTED {
            let now = self.now.fetch_add(size, Relaxed).wrapping_add(size);
            if now > self.peak.load(Relaxed) {
                self.peak.fetch_max(now, Relaxed);
            }
        }
    }

    pub(crate) fn subtract(&self, size: u64) {
        if size <= LARGEST_COUNTED {
            self.now.fetch_sub(size, Relaxed);
        }
    }
}

#[cfg(test)]
impl Default for Gauge {
    fn default() -> Self {
        let (created, committed, size) = Default::default();
        let name = [const { AtomicU8::new(0) }; NAME_BYTES];
        Self {
            created,
            committed,
            size,
            name,
        }
    }
}

impl Gauge {
    pub(crate) fn label(&self, name: &str, size: u64) {
        self.size.store(size, Relaxed);
        for (slot, byte) in self.name.iter().zip(name.bytes()) {
            slot.store(byte, Relaxed);
        }
    }

    /// None if it has never held anything.
    pub fn peak(&self) -> Option<Peak> {
        let name = self.name.iter().map(|it| it.load(Relaxed));
        let name: Vec<_> = name.take_while(|byte| *byte != 0).collect();
        let peak = Peak {
            device: (!name.is_empty()).then(|| String::from_utf8_lossy(&name).into()),
            size: self.size.load(Relaxed),
            created: self.created.peak.load(Relaxed),
            committed: self.committed.peak.load(Relaxed),
        };
        (peak.created > 0 || peak.committed > 0).then_some(peak)
    }
}
