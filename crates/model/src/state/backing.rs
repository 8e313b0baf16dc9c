//! The host memory behind one `CL_MEM_USE_HOST_PTR` object.

use super::pending_commands::PendingCommands;
use super::region::{Fingerprint, Region};
use crate::host::Frame;
use crate::{Site, StackId};
use serde::{Deserialize, Serialize};
use std::sync::Mutex;

/// A kernel may be launched without pause, so after this many uses the looks get rarer.
const EAGER_LOOKS: u64 = 8;

pub struct Backing {
    pub region: Region,
    /// The host will tell before the memory is freed.
    pub watched: bool,
    pub frame: Option<Frame>,
    pub state: Mutex<BackingState>,
}

#[derive(Default)]
pub struct BackingState {
    pub loss: Option<Loss>,
    pub users: PendingCommands,
    /// The users that may change the memory.
    pub changers: PendingCommands,
    pub mappings: u64,
    /// Something other than the object's own commands is entitled to change the memory.
    pub shared: bool,
    /// Taken at creation, and for a read-only buffer whenever nothing has a right to change it.
    pub fingerprint: Option<Fingerprint>,
    pub uses_since_fingerprint: u64,
    /// It is to be looked at as the next wait begins.
    pub is_due: bool,
}

impl BackingState {
    pub fn is_worth_a_look(&self) -> bool {
        let uses = self.uses_since_fingerprint;
        !self.shared
            && self.fingerprint.is_some()
            && (uses <= EAGER_LOOKS || uses.is_power_of_two())
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Release {
    Free,
    Realloc,
    Munmap,
}

/// How the memory went.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Loss {
    Released(Release, StackId),
    /// By `clSVMFree`.
    Svm(Site),
    /// It was on the stack, and its function had returned by this call.
    Returned(Site),
}
