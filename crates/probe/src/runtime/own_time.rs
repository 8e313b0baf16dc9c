//! Tells a trace of clwhy's own work, which a profile must not take for the program's.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Anything shorter is among the costs of a call.
const SHORTEST: Duration = Duration::from_micros(2);

/// Writes into the trace, which lies in a higher layer.
pub static RECORDER: OnceLock<fn(Duration)> = OnceLock::new();

pub fn spend<R>(work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    note_since(start);
    result
}

pub fn note_since(start: Instant) {
    let time = start.elapsed();
    if let Some(record) = RECORDER.get().filter(|_| time >= SHORTEST) {
        record(time);
    }
}
