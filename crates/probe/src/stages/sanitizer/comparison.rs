//! Compares on the device what an instrumented kernel left in its copies with what the original
//! left in the memory.

use super::arguments;
use super::copies::{Copies, Layout};
use super::host_block::zeros;
use crate::runtime::driver::{Commands, ContextDriver, Owned};
use clwhy_api::CallId::*;
use clwhy_api::constants::{CL_DEVICE_TYPE_CPU, CL_MEM_READ_WRITE};
use clwhy_api::queries::{CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_TYPE};
use clwhy_api::{Address, Functions, Handle};
use clwhy_launch::Passed;
use clwhy_model::lock;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

/// The program that compares, for each device of a context. None if it does not build.
#[derive(Default)]
pub struct Comparers(Mutex<FxHashMap<Handle, Option<Arc<Owned>>>>);

/// Commands that leave a word, which is 0 if all is the same.
pub struct Comparison {
    pub result: Owned,
    pub events: Vec<Owned>,
}

impl Comparers {
    pub fn clear(&self) {
        let _programs = std::mem::take(&mut *lock(&self.0));
    }

    fn kernel(&self, driver: &ContextDriver, device: Handle) -> Option<Owned> {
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
        [queue, device]: [Handle; 2],
        copies: &Copies,
        launch: &Owned,
    ) -> Option<Comparison> {
        let mut comparison = Comparison {
            result: zeros(driver, 4)?,
            events: Vec::new(),
        };
        let comparer = self.kernel(driver, device)?;
        let kernel = comparer.handle;
        // The sizes never change, so a driver that compiles for each does so once.
        let number = |name| driver.device_number(device, name);
        let [groups, group] = match number(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU {
            0 => [2048, number(CL_DEVICE_MAX_WORK_GROUP_SIZE)?.min(128)],
            _ => [64, 1],
        };
        let after_launch = Commands::new(driver, queue, std::slice::from_ref(&launch.handle));
        let items = groups * group;
        let (global, local, none) = (Address::of(&items), Address::of(&group), Address::NULL);
        for pair in &copies.pairs {
            let (mut waits, mut flat) = (vec![launch.handle], Vec::new());
            for (index, memory) in pair.own_and_copy.into_iter().enumerate() {
                let passed = match pair.layout {
                    Layout::Buffer => Passed::word(memory),
                    Layout::Block(setter) => Passed::Pointer(setter, Address(memory)),
                    Layout::Image(extent) => {
                        let buffer = driver.buffer(CL_MEM_READ_WRITE, pair.bytes, 0)?;
                        let event = after_launch.flatten(Handle(memory), extent, buffer.handle);
                        waits.push(comparison.events.push_mut(event.ok()?).handle);
                        Passed::word(flat.push_mut(buffer).handle.0)
                    }
                };
                arguments::set(driver, kernel, index, &passed).ok()?;
            }
            for (index, word) in [(2, pair.bytes), (3, comparison.result.handle.0)] {
                arguments::set(driver, kernel, index, &Passed::word(word)).ok()?;
            }
            let commands = Commands::new(driver, queue, &waits);
            // SAFETY: the kernel has all its arguments, and each size is one word.
            let event = commands.enqueue(|cl, queue, waits, event| unsafe {
                cl.clEnqueueNDRangeKernel(queue, kernel, 1, none, global, local, waits, event)
            });
            comparison.events.push(event.ok()?);
        }
        Some(comparison)
    }
}
