//! Rehearses another device on this one.
//!
//! The program is told the tighter of the two devices' limits, and the features that both have. The
//! rules are told the rehearsed device's own limits, and who it is, so they explain a refusal in its
//! name like any driver's. Once the real driver has refused a call, they are told of the real device
//! again.

mod answers;
mod features;
mod group;
mod launch;
mod memory;
mod programs;

pub use answers::{ANSWERED, answer, suggested_group, wider_search};
pub use launch::local_size;
pub use memory::{Commitment, commitment};
pub use programs::{build, source};

use crate::host::{LIMITS, RehearsedDevice};
use crate::rules::process::partial_rehearsal;
use crate::state::objects::{CommandBuffer, Device, Object};
use crate::{Check, Fault, operands};
use clwhy_api::queries::CL_CONTEXT_DEVICES;
use clwhy_api::{CallId, Handle, Status};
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

/// What the rehearsed device would refuse the call with, if it is past a limit or needs a feature.
pub fn refusal(check: &Check) -> Option<Status> {
    let device = check.host.rehearsed()?;
    if check.id.recorded().is_some() {
        let buffer = check.subject()?.typed::<CommandBuffer>()?;
        let (recording, mut refusal) = (operands::recording(check, buffer)?, None);
        operands::as_enqueued(check, buffer, &recording, |check| {
            refusal = launch::refusal(check, device);
        });
        return refusal;
    }
    features::refusal(check, device)
        .or_else(|| memory::refusal_to_create(check, device))
        .or_else(|| launch::refusal(check, device))
        .or_else(|| memory::refusal_to_use(check, device))
}

/// Where a real device cannot stand in for the rehearsed one. Each is told at the first accepted
/// call that uses it or asks for a limit of it.
pub fn shortfalls(check: &Check, returned: Handle) -> Vec<Fault> {
    let Some(rehearsed) = check.host.rehearsed() else {
        return Vec::new();
    };
    let devices = match check.id {
        CallId::clGetDeviceInfo if LIMITS.contains(&(check.words[1] as u32)) => {
            vec![Handle(check.words[0])]
        }
        CallId::clCreateContext | CallId::clCreateContextFromType => {
            check.ask(returned).handles(CL_CONTEXT_DEVICES)
        }
        _ => Vec::new(),
    };
    let is_news = |device: &Handle| {
        let object = check.object(*device);
        let known = object.as_ref().and_then(Object::typed::<Device>);
        known.is_none_or(|it| it.is_first_rehearsal())
    };
    let shortfall = |device| partial_rehearsal::check(check.ask(device).real(), rehearsed).err();
    let faults = devices.into_iter().filter(is_news).filter_map(shortfall);
    faults.map(Fault::from).collect()
}
