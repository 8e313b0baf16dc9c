//! What was found out about calls that ran out of memory.

use crate::host::Machine;
use crate::rules::resources::shortage::Shortage;
use crate::{Fault, Site};
use clwhy_api::Status;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// A site, its status, and whether the sums alone explain it.
pub type InquiryKey = (Site, Option<Status>, bool);

/// A call that fails again and again is looked into once, since that takes a scan and a question.
#[derive(Default)]
pub struct Inquiries {
    pub by_occasion: Mutex<FxHashMap<InquiryKey, Arc<Inquiry>>>,
    /// The process has been seen to have a `ulimit` on its memory.
    pub is_limited: AtomicBool,
}

pub struct Inquiry {
    pub shortage: Shortage,
    pub cause: Option<Fault>,
}

/// Beside the allocation of so many bytes, a few system calls cost nothing.
pub const WORTH_A_LOOK: u64 = 1 << 20;

impl Inquiries {
    /// The program has created so many bytes of memory.
    #[inline]
    pub fn note_limits(&self, machine: &dyn Machine, size: u64) {
        if size >= WORTH_A_LOOK
            && !self.is_limited.load(Relaxed)
            && machine.room_under_ulimit().is_some()
        {
            self.is_limited.store(true, Relaxed);
        }
    }
}
