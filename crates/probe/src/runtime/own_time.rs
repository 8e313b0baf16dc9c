//! Tells a trace of clwhy's own work, which must not be taken for the program's.

use std::cell::Cell;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Anything shorter is among the costs of a call.
const SHORTEST: Duration = Duration::from_micros(2);

/// Writes into the trace, which lies in a higher layer.
pub static RECORDER: OnceLock<fn(Duration)> = OnceLock::new();
thread_local!(static IS_AT_WORK: Cell<bool> = const { Cell::new(false) });

/// It is recorded when it is dropped, unless it lies within another.
pub struct OwnWork(Option<Instant>);

impl OwnWork {
    pub fn begin() -> Self {
        Self((!IS_AT_WORK.replace(true)).then(Instant::now))
    }
}

impl Drop for OwnWork {
    fn drop(&mut self) {
        let Some(time) = self.0.map(|it| it.elapsed()) else {
            return;
        };
        IS_AT_WORK.set(false);
        if let Some(record) = RECORDER.get().filter(|_| time >= SHORTEST) {
            record(time);
        }
    }
}
