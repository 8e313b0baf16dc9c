//! The probe's own commands that must end before a launch.

use crate::runtime::driver::{Commands, ContextDriver, Owned};
use clwhy_api::{CallError, Handle};
use clwhy_model::in_kernel::Launching;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use std::ops::Range;

pub struct Preparations<'a> {
    pub driver: &'a ContextDriver,
    pub launching: &'a Launching,
    pub queue: Handle,
    pub events: Vec<Owned>,
}

impl<'a> Preparations<'a> {
    pub fn new(driver: &'a ContextDriver, launching: &'a Launching, queue: Handle) -> Self {
        Self {
            driver,
            launching,
            queue,
            events: Vec::new(),
        }
    }

    pub fn handles(&self) -> Vec<Handle> {
        self.events.iter().map(|it| it.handle).collect()
    }

    /// What the launch has to wait for: these commands, and those that the program has named.
    pub fn wait_list(&self) -> Vec<Handle> {
        [&self.launching.waits[..], &self.handles()].concat()
    }

    pub fn fill(&mut self, buffer: Handle, byte: u8, bytes: Range<u64>) -> Result<(), Reason> {
        self.add(|it| it.fill(buffer, byte, bytes))
    }

    pub fn add(
        &mut self,
        command: impl FnOnce(Commands) -> Result<Owned, CallError>,
    ) -> Result<(), Reason> {
        let waits = &self.launching.waits;
        let event = command(Commands::new(self.driver, self.queue, waits));
        self.events.push(event.or(Err(Reason::NoMemory))?);
        Ok(())
    }
}
