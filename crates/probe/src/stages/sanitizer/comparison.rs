//! Compares on the device what an instrumented kernel left in its copies with what the original
//! left in the memory.

use super::arguments;
use super::copies::{Copies, Layout, Pair};
use super::host_block::zeros;
use crate::runtime::driver::{ContextDriver, Owned, address};
use clwhy_api::Address;
use clwhy_api::CallId::*;
use clwhy_api::constants::{CL_DEVICE_TYPE_CPU, CL_MEM_READ_WRITE};
use clwhy_api::queries::{CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_TYPE};
use clwhy_launch::Passed;
use clwhy_model::lock;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

/// The program that compares, for each device of a context. None if it does not build.
#[derive(Default)]
pub struct Comparers(Mutex<FxHashMap<u64, Option<Arc<Owned>>>>);

/// Commands that leave a word, which is 0 if all is the same.
pub struct Comparison {
    pub result: Owned,
    pub events: Vec<Owned>,
}

impl Comparers {
    pub fn clear(&self) {
        let _programs = std::mem::take(&mut *lock(&self.0));
    }

    fn kernel(&self, driver: &ContextDriver, device: u64) -> Option<Owned> {
        let known = lock(&self.0).get(&device).cloned();
        let program = known.unwrap_or_else(|| {
            let program = driver.program(include_bytes!("comparison.cl"));
            let built = program.filter(|it| it.build(clBuildProgram, device, b"-w").is_ok());
            let built = built.map(Arc::new);
            let _other = lock(&self.0).insert(device, built.clone());
            built
        });
        program?.kernel("clwhy_compare")
    }

    /// It follows the original's launch.
    pub fn compare(
        &self,
        driver: &ContextDriver,
        [queue, device]: [u64; 2],
        copies: &Copies,
        launch: &Owned,
    ) -> Option<Comparison> {
        let mut comparison = Comparison {
            result: zeros(driver, 4)?,
            events: Vec::new(),
        };
        let kernel = self.kernel(driver, device)?;
        // The sizes never change, so a driver that compiles for each does so once.
        let [groups, group] =
            match driver.device_number(device, CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU {
                0 => [
                    2048,
                    driver
                        .device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)?
                        .min(128),
                ],
                _ => [64, 1],
            };
        let items = groups * group;
        for pair in &copies.pairs {
            let (mut waits, mut flat) = (vec![launch.handle], Vec::new());
            for (index, memory) in pair.own_and_copy.into_iter().enumerate() {
                let passed = match pair.layout {
                    Layout::Buffer => Passed::word(memory),
                    Layout::Svm => Passed::Pointer(clSetKernelArgSVMPointer, Address(memory)),
                    Layout::Image(extent) => {
                        let (buffer, event) =
                            flatten(driver, queue, (memory, extent), pair, launch)?;
                        waits.push(comparison.events.push_mut(event).handle);
                        Passed::word(flat.push_mut(buffer).handle)
                    }
                };
                arguments::set(driver, kernel.handle, index, &passed).ok()?;
            }
            for (index, word) in [(2, pair.bytes), (3, comparison.result.handle)] {
                arguments::set(driver, kernel.handle, index, &Passed::word(word)).ok()?;
            }
            let leading = [queue, kernel.handle, 1, 0, address(&items), address(&group)];
            let event = driver.enqueue(clEnqueueNDRangeKernel, &leading, &waits);
            comparison.events.push(event.ok()?);
        }
        Some(comparison)
    }
}

/// A buffer with an image's pixels, and the event of their copying.
fn flatten(
    driver: &ContextDriver,
    queue: u64,
    (image, extent): (u64, [u64; 3]),
    pair: &Pair,
    launch: &Owned,
) -> Option<(Owned, Owned)> {
    let (buffer, origin) = (driver.buffer(CL_MEM_READ_WRITE, pair.bytes, 0)?, [0u64; 3]);
    let leading = [
        queue,
        image,
        buffer.handle,
        address(&origin),
        address(&extent),
        0,
    ];
    let event = driver.enqueue(clEnqueueCopyImageToBuffer, &leading, &[launch.handle]);
    Some((buffer, event.ok()?))
}
