//! The probe's own commands that must end before a launch.

use crate::runtime::driver::{ContextDriver, Owned};
use clwhy_api::CallId;
use clwhy_model::in_kernel::Launching;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use std::ops::Range;

pub struct Preparations<'a> {
    pub driver: &'a ContextDriver,
    pub launching: &'a Launching,
    pub queue: u64,
    pub events: Vec<Owned>,
}

impl<'a> Preparations<'a> {
    pub fn new(driver: &'a ContextDriver, launching: &'a Launching, queue: u64) -> Self {
        Self {
            driver,
            launching,
            queue,
            events: Vec::new(),
        }
    }

    fn waits(&self) -> Vec<u64> {
        self.launching.waits.iter().map(|it| it.0).collect()
    }

    /// What the launch has to wait for: these commands, and those that the program has named.
    pub fn wait_list(&self) -> Vec<u64> {
        let own = self.events.iter().map(|it| it.handle);
        self.waits().into_iter().chain(own).collect()
    }

    pub fn fill(&mut self, buffer: u64, byte: u8, bytes: Range<u64>) -> Result<(), Reason> {
        let event = (self.driver).fill(self.queue, buffer, byte, bytes, &self.waits());
        self.events.push(event.ok_or(Reason::NoMemory)?);
        Ok(())
    }

    /// `arguments` are those between the queue and the wait list.
    pub fn enqueue(&mut self, command: CallId, arguments: &[u64]) -> Result<(), Reason> {
        let leading = [&[self.queue], arguments].concat();
        let event = self.driver.enqueue(command, &leading, &self.waits());
        self.events.push(event.or(Err(Reason::NoMemory))?);
        Ok(())
    }
}
