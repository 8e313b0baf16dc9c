//! How a trace leaves the probe.
//!
//! Each thread writes [`record`]s into a [`crate::ring`] in shared memory, where they outlive a crash. The
//! clwhy process stores those bytes as they are. Each process has one more ring, for [`Note`]s.

pub mod pointee;
pub mod record;

use crate::PlacedStack;
use clwhy_sys::clock::Clock;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraceSettings {
    /// Where rings are given out.
    pub socket: PathBuf,
    pub clock: Clock,
    pub timing: Timing,
    /// The data of transfers is hashed, and a launch of each kind is saved to be tried again.
    pub profiles: bool,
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

/// Launches of one kernel are of one kind if this is the same for their numbers of work-items.
pub fn size_class(work_items: u64) -> u32 {
    work_items.leading_zeros() / 2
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
