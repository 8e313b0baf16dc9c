//! The shadow memory of deep checks: which bytes are written, and who last touched each in a launch.
//!
//! The model follows the host's writes, fills, copies and maps, and they are entered in the shadow
//! before each launch. Wherever a write could go unseen, all of the memory counts as written.

use super::host_block::zeros;
use super::preparations::Preparations;
use super::take;
use crate::runtime::driver::{ContextDriver, Owned};
use clwhy_api::Handle;
use clwhy_api::constants::CL_MEM_READ_WRITE;
use clwhy_api::queries::{CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE};
use clwhy_model::in_kernel::TrackedMemory;
use clwhy_model::lock;
use clwhy_model::rules::kernels::unwritten_output::Writer;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct Shadows {
    /// By storage. None once all of it counts as written.
    written: Mutex<FxHashMap<u64, Option<Arc<WrittenMarks>>>>,
    /// For each in-order queue, the buffer that its launches take turns with, and its size.
    accesses: Mutex<FxHashMap<Handle, (Owned, u64)>>,
    /// A kernel may have run with arguments that are not known.
    is_blind: AtomicBool,
}

/// A byte for each byte of some storage, which is 0 until that is written.
pub struct WrittenMarks {
    pub buffer: Arc<Owned>,
    /// The latest launch that may have written some.
    pub writer: Mutex<Option<Writer>>,
    size: u64,
    device: Handle,
    /// The host's writes that have been entered, and the in-order queue that this was done on.
    entered: Mutex<(Handle, Vec<Range<u64>>)>,
}

impl WrittenMarks {
    pub fn writer(&self) -> Option<Writer> {
        lock(&self.writer).clone()
    }
}

/// The most bytes for each kind of shadow, and for the copies of one launch.
pub fn limit(driver: &ContextDriver, device: Handle) -> u64 {
    let number = |name| driver.device_number(device, name).unwrap_or_default();
    number(CL_DEVICE_MAX_MEM_ALLOC_SIZE).min(number(CL_DEVICE_GLOBAL_MEM_SIZE) / 4)
}

impl Shadows {
    pub fn forget_storage(&self, storage: u64) {
        take(&self.written, storage);
    }

    pub fn forget_queue(&self, queue: Handle) {
        take(&self.accesses, queue);
    }

    pub fn clear(&self) {
        let _written = std::mem::take(&mut *lock(&self.written));
        let _accesses = std::mem::take(&mut *lock(&self.accesses));
    }

    pub fn give_up_on_all(&self) {
        self.is_blind.store(true, Relaxed);
    }

    pub fn give_up_on(&self, memory: &TrackedMemory) {
        let _shadow = lock(&self.written).insert(memory.storage, None);
    }

    /// None if all of the memory counts as written.
    pub fn written(
        &self,
        memory: &TrackedMemory,
        before: &mut Preparations,
    ) -> Option<Arc<WrittenMarks>> {
        let written = self.update(memory, before);
        if written.is_none() {
            self.give_up_on(memory);
        }
        written
    }

    /// What the launches so far have left of this storage's marks, if they are still followed.
    pub fn marks_of(&self, storage: u64) -> Option<Arc<WrittenMarks>> {
        if self.is_blind.load(Relaxed) {
            return None;
        }
        lock(&self.written).get(&storage)?.clone()
    }

    fn update(
        &self,
        memory: &TrackedMemory,
        before: &mut Preparations,
    ) -> Option<Arc<WrittenMarks>> {
        if self.is_blind.load(Relaxed) {
            return None;
        }
        let (ranges, device) = (memory.written.as_ref()?, before.launching.device);
        let known = lock(&self.written).get(&memory.storage).cloned();
        let written = known.unwrap_or_else(|| self.begin(memory, before.driver, device))?;
        // Devices that each write a part of one buffer would undo each other's marks.
        if written.device != device {
            return None;
        }
        let (queue, entered) = lock(&written.entered).clone();
        let is_same_queue = queue == before.queue;
        let is_entered = |range| is_same_queue && entered.contains(range);
        for range in ranges.iter().filter(|range| !is_entered(range)) {
            before.fill(written.buffer.handle, 1, range.clone()).ok()?;
        }
        if before.launching.in_order {
            *lock(&written.entered) = (before.queue, ranges.clone());
        }
        Some(written)
    }

    fn begin(
        &self,
        memory: &TrackedMemory,
        driver: &ContextDriver,
        device: Handle,
    ) -> Option<Arc<WrittenMarks>> {
        let (storage, size) = (memory.storage, memory.storage_size);
        let used: u64 = lock(&self.written)
            .values()
            .flatten()
            .map(|it| it.size)
            .sum();
        if used.saturating_add(size) > limit(driver, device) {
            return None;
        }
        let new = Arc::new(WrittenMarks {
            buffer: zeros(driver, size)?.into(),
            writer: Mutex::default(),
            size,
            device,
            entered: Mutex::default(),
        });
        let mut all = lock(&self.written);
        all.entry(storage).or_insert(Some(new.clone())).clone()
    }

    /// A buffer that the launch will find zeroed, and its size.
    pub fn take_accesses(&self, size: u64, before: &mut Preparations) -> Option<(Owned, u64)> {
        let kept = take(&self.accesses, before.queue).filter(|(_, room)| *room >= size);
        let new = || Some((before.driver.buffer(CL_MEM_READ_WRITE, size, 0)?, size));
        let (buffer, room) = kept.or_else(new)?;
        before.fill(buffer.handle, 0, 0..size).ok()?;
        Some((buffer, room))
    }

    /// For the next launch on this in-order queue.
    pub fn keep_accesses(&self, queue: Handle, buffer: (Owned, u64)) {
        let _other = lock(&self.accesses).insert(queue, buffer);
    }
}
