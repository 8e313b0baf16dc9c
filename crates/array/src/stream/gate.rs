//! Keeps windows of different lengths from running at once on CPU devices.
//!
//! PoCL counts the users of a kernel's code for each launch size, but counts them out again without
//! regard to the size. It aborts if a wider launch starts while a narrower one runs, even on two devices.

use crate::memory::lock;
use std::sync::{Condvar, Mutex, PoisonError};

#[derive(Default)]
pub struct Gate {
    running: Mutex<Running>,
    emptied: Condvar,
}

#[derive(Default)]
struct Running {
    windows: usize,
    len: usize,
}

/// Held while a window's kernel runs.
pub struct Pass<'a>(&'a Gate);

impl Gate {
    pub fn enter(&self, len: usize) -> Pass<'_> {
        let must_wait = |running: &mut Running| running.windows > 0 && running.len != len;
        let running = self.emptied.wait_while(lock(&self.running), must_wait);
        let mut running = running.unwrap_or_else(PoisonError::into_inner);
        running.windows += 1;
        running.len = len;
        Pass(self)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut running = lock(&self.0.running);
        running.windows -= 1;
        if running.windows == 0 {
            self.0.emptied.notify_all();
        }
    }
}
