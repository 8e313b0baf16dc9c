//! What the sanitizer keeps for one context.

use super::comparison::Comparers;
use super::padding::Padding;
use super::pending::PendingReadbacks;
use super::shadows::Shadows;
use crate::runtime::driver::ContextDriver;
use clwhy_api::queries::CL_CONTEXT_REFERENCE_COUNT;
use clwhy_api::{Functions, Handle};
use clwhy_launch::instrumented::MacroAnswer;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::Duration;

/// For the commands before a launch. Past this they are taken to wait for the program.
const PATIENCE: Duration = Duration::from_secs(20);
/// A callback holds up the driver if it waits for a lock that the launching thread has.
const PATIENCE_WITH_CALLBACKS: Duration = Duration::from_secs(1);

pub struct ContextState {
    pub driver: ContextDriver,
    pub readbacks: PendingReadbacks,
    pub shadows: Shadows,
    pub writes: super::writes::Writes,
    /// What each device's compiler has said of its macros.
    pub answers: Mutex<FxHashMap<Handle, Vec<MacroAnswer>>>,
    pub comparers: Comparers,
    /// Whether a launch has had nothing but guard bytes to check it.
    pub has_run_unchecked: AtomicBool,
    padding: OnceLock<Option<Padding>>,
    /// The first thread to set a callback. Any other may be the driver's own, within one.
    callback_setter: OnceLock<ThreadId>,
    has_waited_in_vain: AtomicBool,
}

impl ContextState {
    pub fn new(route: usize, context: Handle) -> Self {
        Self {
            driver: ContextDriver::new(route, context),
            readbacks: PendingReadbacks::default(),
            shadows: Shadows::default(),
            writes: Default::default(),
            answers: Mutex::default(),
            padding: OnceLock::new(),
            comparers: Comparers::default(),
            has_run_unchecked: AtomicBool::new(false),
            callback_setter: OnceLock::new(),
            has_waited_in_vain: AtomicBool::new(false),
        }
    }

    pub fn padding(&self) -> Option<Padding> {
        *self.padding.get_or_init(|| Padding::of(&self.driver))
    }

    pub fn note_callback(&self) {
        self.callback_setter.get_or_init(|| thread::current().id());
    }

    /// Whether the program can learn of an end only through a call, and each wait is sure to end.
    pub fn may_share_reports(&self) -> bool {
        self.callback_setter.get().is_none() && !self.readbacks.has_gates()
    }

    pub fn note_vain_wait(&self) {
        self.has_waited_in_vain.store(true, Relaxed);
    }

    /// How long a launch may wait for the commands before it. None if it must not wait at all.
    pub fn patience(&self) -> Option<Duration> {
        match self.callback_setter.get() {
            _ if self.readbacks.has_gates() => None,
            None => Some(PATIENCE),
            Some(setter) => {
                let is_safe =
                    *setter == thread::current().id() && !self.has_waited_in_vain.load(Relaxed);
                is_safe.then_some(PATIENCE_WITH_CALLBACKS)
            }
        }
    }

    /// The sanitizer's part in the context's reference count. Only some drivers count objects there.
    pub fn references(&self) -> Option<u64> {
        let driver = &self.driver;
        // SAFETY: the program has just asked the same.
        let question =
            unsafe { driver.clGetContextInfo(driver.context, CL_CONTEXT_REFERENCE_COUNT) };
        let count = || question.number::<u64>().ok();
        let (objects, before) = (driver.object_count(), count()?);
        let _one_more = driver.buffer(0, 1, 0)?;
        (count()? > before).then_some(objects.into())
    }

    pub fn close(&self) {
        self.readbacks.close(&self.driver);
        self.shadows.clear();
        self.comparers.clear();
    }
}
