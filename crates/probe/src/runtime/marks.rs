//! Ties a finding to the very call at which it was first found, if there is a trace.

use super::process::Process;
use clwhy_model::FindingId;
use std::sync::OnceLock;

/// A call as a trace knows it: by the ticks at which it began.
#[derive(Clone, Copy, PartialEq)]
pub struct TracedCall(pub u64);

impl TracedCall {
    /// The call that this thread is checking, and has yet to record.
    pub const UPCOMING: Self = Self(0);
}

/// Writes a mark into the trace, which lies in a higher layer.
pub static MARKER: OnceLock<fn(u64, TracedCall)> = OnceLock::new();

#[cold]
pub fn mark(process: &Process, finding: FindingId, call: TracedCall) {
    if let Some((marker, process)) = MARKER.get().zip(process.link.process()) {
        marker(process.mark_of(finding), call);
    }
}
