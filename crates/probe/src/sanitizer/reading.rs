//! One read of what a launch has left for the sanitizer.

use super::host_block::HostBlock;
use crate::driver::{Driver, Own};
use clwhy_api::CallId::*;
use clwhy_api::constants::CL_COMPLETE;
use clwhy_model::lock;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_micros(200);

/// Reports the faults in these bytes, with no call to the driver. Returns whether there were none.
pub type Judge = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;
/// Buffers that are as good as new, and that no launch uses.
pub type Spares = Arc<Mutex<Vec<Own>>>;

/// What is to be read, and what then becomes of it.
pub struct Subject {
    pub buffer: Own,
    pub size: u64,
    pub judge: Judge,
    pub spares: Option<Spares>,
}

pub struct Reading {
    pub launch: Own,
    read: Own,
    buffer: Own,
    spares: Option<Spares>,
    evidence: Arc<Evidence>,
}

struct Evidence {
    /// The driver writes here until the read has ended.
    bytes: HostBlock,
    size: usize,
    judge: Judge,
    is_clean: OnceLock<bool>,
}

impl Evidence {
    /// # Safety
    /// The read must have ended.
    unsafe fn judge_once(&self) -> bool {
        // SAFETY: the block has this size, and the driver is done with it.
        let bytes = unsafe { std::slice::from_raw_parts(self.bytes.0 as *const u8, self.size) };
        *self.is_clean.get_or_init(|| (self.judge)(bytes))
    }
}

impl Reading {
    /// Enqueues the read, after `waits`.
    pub fn begin(
        driver: &Driver,
        queue: u64,
        launch: Own,
        waits: &[u64],
        it: Subject,
    ) -> Option<Self> {
        let bytes = HostBlock::aligned(it.size, 64)?;
        let leading = [queue, it.buffer.handle, 0, 0, it.size, bytes.0];
        Some(Self {
            launch,
            read: driver.enqueue(clEnqueueReadBuffer, &leading, waits).ok()?,
            buffer: it.buffer,
            spares: it.spares,
            evidence: Arc::new(Evidence {
                bytes,
                size: it.size as usize,
                judge: it.judge,
                is_clean: OnceLock::new(),
            }),
        })
    }

    pub fn size(&self) -> usize {
        self.evidence.size
    }

    pub fn has_ended(&self) -> bool {
        self.read.ending().is_some()
    }

    pub fn conclude(self) {
        match self.read.ending() {
            // Its memory is left to the driver.
            None => std::mem::forget(self.evidence),
            Some(has_succeeded) => {
                // SAFETY: the read has ended.
                let is_clean = has_succeeded && unsafe { self.evidence.judge_once() };
                if let Some(spares) = self.spares.filter(|_| is_clean) {
                    lock(&spares).push(self.buffer);
                }
            }
        }
    }

    /// Has the driver's own thread judge it as soon as it is there.
    pub fn watch(&self, driver: &Driver) {
        extern "C" fn ended(_: u64, status: i32, evidence: *const c_void) {
            // SAFETY: the driver calls this once, with the reference that was given up below.
            let evidence = unsafe { Weak::from_raw(evidence.cast::<Evidence>()) };
            if let Some(evidence) = evidence.upgrade().filter(|_| status == 0) {
                // SAFETY: the read has ended.
                let _ = catch_unwind(AssertUnwindSafe(|| unsafe { evidence.judge_once() }));
            }
        }
        let evidence = Arc::downgrade(&self.evidence).into_raw() as u64;
        let (event, callback) = (self.read.handle, ended as *const () as u64);
        driver.call(
            clSetEventCallback,
            &[event, CL_COMPLETE as u64, callback, evidence],
        );
    }

    pub fn is_watched(&self) -> bool {
        Arc::weak_count(&self.evidence) > 0
    }

    pub fn wait(&self) {
        let _failure_shows_in_the_event = self.read.wait();
    }

    pub fn poll_until(&self, deadline: Instant) {
        while !self.has_ended() && Instant::now() < deadline {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}
