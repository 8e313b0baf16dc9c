//! What the sanitizer keeps for one context.

use super::padding::Padding;
use super::readback::Readbacks;
use super::shadows::Shadows;
use crate::driver::Driver;
use clwhy_api::CallId::clGetContextInfo;
use clwhy_api::constants::CL_MEM_READ_ONLY;
use clwhy_api::queries::CL_CONTEXT_REFERENCE_COUNT;
use clwhy_api::twin::Answer;
use clwhy_model::lock;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Mutex, OnceLock};

pub struct Scope {
    pub driver: Driver,
    pub readbacks: Readbacks,
    pub shadows: Shadows,
    /// What each device's compiler has said of its macros.
    pub answers: Mutex<FxHashMap<u64, Vec<Answer>>>,
    padding: OnceLock<Option<Padding>>,
    read_only_blocks: Mutex<FxHashSet<u64>>,
}

impl Scope {
    pub fn new(route: usize, context: u64) -> Self {
        Self {
            driver: Driver::new(route, context),
            readbacks: Readbacks::default(),
            shadows: Shadows::default(),
            answers: Mutex::default(),
            padding: OnceLock::new(),
            read_only_blocks: Mutex::default(),
        }
    }

    pub fn padding(&self) -> Option<Padding> {
        *self.padding.get_or_init(|| Padding::of(&self.driver))
    }

    /// An SVM block begins here with these flags, or ends.
    pub fn note_block(&self, start: u64, flags: u64) {
        self.shadows.forget_storage(start);
        match flags & CL_MEM_READ_ONLY {
            0 => lock(&self.read_only_blocks).remove(&start),
            _ => lock(&self.read_only_blocks).insert(start),
        };
    }

    pub fn is_read_only_block(&self, start: u64) -> bool {
        lock(&self.read_only_blocks).contains(&start)
    }

    /// The sanitizer's part in the context's reference count. Only some drivers count objects there.
    pub fn references(&self) -> Option<u64> {
        let driver = &self.driver;
        let question = [driver.context, CL_CONTEXT_REFERENCE_COUNT.into()];
        let count = || driver.number(clGetContextInfo, &question);
        let (objects, before) = (driver.object_count(), count()?);
        let _one_more = driver.buffer(0, 1, 0)?;
        (count()? > before).then_some(objects.into())
    }

    pub fn close(&self) {
        self.readbacks.close(&self.driver);
        self.shadows.clear();
    }
}
