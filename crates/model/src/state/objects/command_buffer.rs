//! Command buffers: commands that are recorded once and enqueued as one.

use super::access::MemoryAccess;
use crate::Site;
use crate::state::order::Command;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Mutex;

/// Its owner is the queue that it was created for.
pub struct CommandBuffer {
    /// None if the device does not say.
    pub revision: Option<Revision>,
    pub flags: u64,
    pub queue_count: u32,
    pub contents: Mutex<RecordedCommands>,
}

#[derive(Default)]
pub struct RecordedCommands {
    pub accesses: Vec<MemoryAccess>,
    /// Sorted.
    pub sync_points: Vec<u32>,
    pub finalized: Option<Site>,
    pub latest_run: Option<Command>,
}

/// A version of the extension, as a packed `cl_version`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Revision(pub u32);

impl Revision {
    /// Gave every recording call a list of properties, as its third parameter.
    pub const PROPERTIES: Self = Self(9 << 12 | 5);
    /// Let a buffer be enqueued again before it has ended, without a flag.
    pub const NO_PENDING_STATE: Self = Self(9 << 12 | 8);
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor, patch) = (self.0 >> 22, self.0 >> 12 & 0x3FF, self.0 & 0xFFF);
        write!(f, "{major}.{minor}.{patch}")
    }
}
