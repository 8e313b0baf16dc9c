//! A non-blocking transfer to or from host memory.

use super::HostMemory;
use crate::host::Frame;
use crate::state::objects::Object;
use crate::state::order::Command;
use crate::state::region::{Fingerprint, Range, Region};
use std::sync::Arc;

pub struct Transfer {
    pub command: Command,
    pub region: Region,
    pub range: Range,
    /// Whether the host memory is its destination.
    pub fills: bool,
    /// The buffer or image at its other end.
    pub memory: Option<Arc<Object>>,
    /// Of a source that nothing is entitled to change.
    pub fingerprint: Option<Fingerprint>,
    /// The host will tell before the memory is freed.
    pub watched: bool,
    pub frame: Option<Frame>,
    /// Some thread has begun to wait for it, or the want of a wait has been reported.
    pub awaited: bool,
    pub polls: u64,
}

impl Transfer {
    pub fn is_in_flight(&self, memory: &HostMemory) -> bool {
        let other_end = self.memory.as_deref();
        self.command.is_in_flight() && !other_end.is_some_and(|it| memory.may_be_destroyed(it))
    }

    /// A fault of its memory has been found, and one is enough.
    pub fn stop_watching(&mut self) {
        (self.frame, self.fingerprint) = (None, None);
    }

    /// A destination that has only a supposed end still explains a change.
    pub fn is_over(&self) -> bool {
        self.command.has_ended() || (!self.fills && self.command.may_have_ended())
    }

    pub fn class(&self) -> TransferClass {
        match (self.fills, self.fingerprint) {
            (true, _) => TransferClass::Destinations,
            (false, Some(_)) => TransferClass::Guarded,
            (false, None) => TransferClass::OtherSources,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum TransferClass {
    Destinations,
    /// Sources that came with a fingerprint, and may still have it.
    Guarded,
    OtherSources,
}
