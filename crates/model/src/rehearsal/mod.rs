//! Rehearses another device on this one.
//!
//! The program is told the tighter of the two devices' limits. The rules are told the rehearsed
//! device's own, and who it is, so they explain a refusal in its name like any driver's. Once the
//! real driver has refused a call, they are told of the real device again.

mod answers;
mod group;
mod launch;
mod memory;
mod shortfall;

pub use answers::{answer, wider_search};
pub use launch::local_size;
pub use memory::{Commitment, commitment};
pub use shortfall::shortfalls;

use crate::host::RehearsedDevice;
use crate::state::objects::CommandBuffer;
use crate::{Check, operands};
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

/// What the rehearsed device would refuse the call with, if it is past one of its limits.
pub fn refusal(check: &Check) -> Option<Status> {
    let device = check.host.rehearsed()?;
    if check.id.recorded().is_some() {
        let buffer = check.subject()?.typed::<CommandBuffer>()?;
        let mut refusal = None;
        operands::as_enqueued(
            check,
            buffer,
            &operands::recording(check, buffer)?,
            |check| {
                refusal = launch::refusal(check, device);
            },
        );
        return refusal;
    }
    memory::refusal_to_create(check, device)
        .or_else(|| launch::refusal(check, device))
        .or_else(|| memory::refusal_to_use(check, device))
}
