//! Handles that name no object, or the wrong one.

pub mod context_mismatch;
pub mod device_not_in_context;
pub mod null_handle;
pub mod released_object;
pub mod unknown_handle;
pub mod wrong_handle_kind;

use clwhy_api::param::Meaning;
use clwhy_api::status::*;
use clwhy_api::{CallId, Effect, Kind, Status};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A parameter that takes a handle, or one element of a list of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Operand {
    call: CallId,
    position: usize,
    index: Option<u32>,
    pub kind: Kind,
}

impl Operand {
    pub fn new(call: CallId, position: usize, kind: Kind) -> Self {
        Self {
            call,
            position,
            index: None,
            kind,
        }
    }

    pub fn element(self, index: u32) -> Self {
        Self {
            index: Some(index),
            ..self
        }
    }

    pub fn meaning(self) -> Meaning {
        self.call.spec().params[self.position].1
    }

    /// Whether the call releases it.
    pub fn is_released(self) -> bool {
        self.call.spec().effect == Effect::Releases
    }

    /// Whether the driver calls it invalid with this status.
    pub fn is_blamed_by(self, status: Status) -> bool {
        status == invalid_status(self.kind)
            || (self.kind == Kind::Event && status == CL_INVALID_EVENT_WAIT_LIST)
    }

    fn key(self) -> u64 {
        self.position as u64
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let param = self.call.spec().params.get(self.position);
        f.write_str(param.map_or("a handle", |(name, _)| name))?;
        self.index.map_or(Ok(()), |index| write!(f, "[{index}]"))
    }
}

fn invalid_status(kind: Kind) -> Status {
    match kind {
        Kind::Platform => CL_INVALID_PLATFORM,
        Kind::Device => CL_INVALID_DEVICE,
        Kind::Context => CL_INVALID_CONTEXT,
        Kind::Queue => CL_INVALID_COMMAND_QUEUE,
        Kind::Mem => CL_INVALID_MEM_OBJECT,
        Kind::Sampler => CL_INVALID_SAMPLER,
        Kind::Program => CL_INVALID_PROGRAM,
        Kind::Kernel => CL_INVALID_KERNEL,
        Kind::Event => CL_INVALID_EVENT,
        Kind::CommandBuffer => CL_INVALID_COMMAND_BUFFER_KHR,
    }
}

/// ` (src_buffer)`, or nothing where the parameter's name only repeats what the object is.
fn in_role(role: &str, what: &str) -> String {
    match what.starts_with(&role.replace('_', " ")) {
        true => String::new(),
        false if role.contains('(') => format!(", as {role}"),
        false => format!(" ({role})"),
    }
}
