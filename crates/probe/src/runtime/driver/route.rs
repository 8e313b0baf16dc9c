//! The way to the driver from the calling thread.

use crate::runtime::routes;
use crate::runtime::thread::{Active, Thread};
use clwhy_api::{CallId, Functions, call_function};

#[derive(Clone, Copy)]
pub struct DriverRoute {
    pub index: usize,
    /// It is marked for the time of a call, so that the probe's other hooks let that pass.
    pub thread: Option<&'static Thread>,
}

impl Functions for DriverRoute {
    #[inline]
    fn find(&self, call: CallId) -> Option<usize> {
        Some(routes::target(self.index, call)).filter(|target| *target != 0)
    }

    #[inline]
    unsafe fn enter(&self, function: usize, words: &[u64]) -> u64 {
        let _restore = self.thread.map(|thread| thread.activate(Active::PROBE));
        // SAFETY: the caller vouches for both.
        unsafe { call_function(function, words) }
    }
}
