//! One buffer for the reports of many launches on a queue.
//!
//! A read after each launch would cost more than most kernels do. So a trusted instrumented kernel
//! gets a part of this buffer, and a fault also sets the buffer's first word. Only that word is read,
//! when the program may learn of an end or the buffer is full.

use super::host_block::HostBlock;
use super::readback::{Judge, ReadRequest, SHARED_REPORT_BYTES, Spares, Verdict};
use crate::runtime::driver::{Commands, ContextDriver, Owned};
use clwhy_api::CallId::clReleaseCommandQueue;
use clwhy_api::constants::CL_MEM_READ_WRITE;
use clwhy_api::{Address, Functions, Handle};
use clwhy_launch::instrumented::BLANK_REPORT;
use clwhy_model::lock;
use std::ops::Range;
use std::sync::Arc;

const FIRST_PART: u64 = 16;

pub struct SharedReport {
    pub buffer: Arc<Owned>,
    device: Handle,
    parts: Vec<(Range<u64>, Judge)>,
    /// The instrumented kernel, unless there are several.
    instrumented: Option<u16>,
    /// The first and the latest that the queue has given the program since the first launch.
    /// Until that first one has ended, only a wait for the whole queue can show the end of any.
    pub first_event: Option<Arc<Owned>>,
    pub latest_event: Handle,
}

impl SharedReport {
    /// For launches on this in-order queue.
    pub fn new(
        driver: &ContextDriver,
        [queue, device]: [Handle; 2],
        spares: &Spares,
    ) -> Option<Self> {
        let new = || {
            let buffer = driver.buffer(CL_MEM_READ_WRITE, SHARED_REPORT_BYTES, 0)?;
            Commands::new(driver, queue, &[])
                .fill(buffer.handle, 0, 0..SHARED_REPORT_BYTES)
                .ok()?;
            Some(buffer)
        };
        let spare = lock(spares).pop();
        Some(Self {
            buffer: spare.or_else(new)?.into(),
            device,
            parts: Vec::new(),
            instrumented: None,
            first_event: None,
            latest_event: Handle::NULL,
        })
    }

    /// Where the next report would begin, if it fits.
    pub fn room_for(&self, size: u64) -> Option<u64> {
        let start = self.parts.last().map_or(FIRST_PART, |it| it.0.end);
        (start + size <= SHARED_REPORT_BYTES).then_some(start)
    }

    /// For a launch of this instrumented kernel that the driver has accepted.
    pub fn add(&mut self, part: Range<u64>, instrumented: u16, judge: Judge) {
        let is_only = self.parts.is_empty() || self.instrumented == Some(instrumented);
        self.instrumented = is_only.then_some(instrumented);
        self.parts.push((part, judge));
    }

    /// The read of its first word, and its first event.
    pub fn close(
        self,
        driver: &ContextDriver,
        spares: &Spares,
    ) -> (ReadRequest, Option<Arc<Owned>>) {
        let (parts, device) = (self.parts, self.device);
        let (driver, buffer, launches) = (driver.clone(), self.buffer.handle, parts.len() as u64);
        let judge = move |first_word: &[u8]| {
            if first_word == [0; 4] {
                parts.iter().for_each(|(_, judge)| _ = judge(&BLANK_REPORT));
                return Verdict::Clean;
            }
            // Without it the launches stay uncounted, and the run says that their findings are lost.
            let size = parts.last().map_or(FIRST_PART, |it| it.0.end);
            if let Some(all) = fetch(&driver, device, buffer, size) {
                // SAFETY: the block has this size, and the driver is done with it.
                let all =
                    unsafe { std::slice::from_raw_parts(all.start as *const u8, size as usize) };
                for (part, judge) in &parts {
                    judge(&all[part.start as usize..part.end as usize]);
                }
            }
            Verdict::Faulty
        };
        let request = ReadRequest {
            spares: Some(spares.clone()),
            instrumented: self.instrumented,
            launches,
            shared_until: Some(self.latest_event),
            ..ReadRequest::new(self.buffer, 4, judge)
        };
        (request, self.first_event)
    }
}

/// It has a queue of its own, since the program's may by now hold a command that never ends.
fn fetch(driver: &ContextDriver, device: Handle, buffer: Handle, size: u64) -> Option<HostBlock> {
    let block = HostBlock::zeroed(size)?;
    // SAFETY: the context and its device are live, since the buffer is.
    let queue = unsafe { driver.clCreateCommandQueue(driver.context, device, 0) }.ok()?;
    let queue = driver.own(queue, clReleaseCommandQueue);
    let read = Commands::new(driver, queue.handle, &[]).read(buffer, 0, size, Address(block.start));
    read.ok()?.wait().ok().map(|()| block)
}
