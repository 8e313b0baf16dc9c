//! Rehearses another device on this one.
//!
//! The program is told the tighter of the two devices' limits. The rules are told the rehearsed
//! device's own, and who it is, so they explain a refusal in its name like any driver's. Once the
//! real driver has refused a call, they are told of the real device again.

mod answers;
mod device;
mod group;
mod launch;
mod memory;
mod shortfall;

pub use device::{Fact, RehearsedDevice};
pub use memory::{Commitment, commits_at_creation};

use crate::Check;
use crate::objects::CommandBuffer;
use clwhy_api::Status;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rehearsal {
    /// What every device of the program is to behave as.
    pub device: Option<RehearsedDevice>,
    /// Memory is committed by the call that creates it.
    pub eager: bool,
}

impl Rehearsal {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.device.is_some() || self.eager
    }
}

impl Check<'_> {
    /// What the rehearsed device would refuse the call with, if it is past one of its limits.
    pub fn rehearsed_refusal(&self) -> Option<Status> {
        let device = self.host.rehearsed()?;
        if self.id.recorded().is_some() {
            let buffer = self.subject()?.typed::<CommandBuffer>()?;
            let mut refusal = None;
            self.as_enqueued(buffer, &self.recording(buffer)?, |check| {
                refusal = launch::refusal(check, device);
            });
            return refusal;
        }
        memory::refusal_to_create(self, device)
            .or_else(|| launch::refusal(self, device))
            .or_else(|| memory::refusal_to_use(self, device))
    }
}
