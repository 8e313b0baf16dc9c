//! What the words of a call mean, as far as that depends only on which call or query it is.

use clwhy_api::queries::*;
use clwhy_api::{CallId, Kind, Query};
use clwhy_channel::trace::pointee::{self, Pointee};
use std::sync::LazyLock;

/// The word of a `cl_image_desc` that holds its `mem_object`.
pub const IMAGE_PARENT: usize = 8;

/// What the words of an [`clwhy_api::Answer::Words`] are.
pub enum AnswerWords {
    Handles(Kind),
    Partition,
    Addresses,
    Properties,
}

impl AnswerWords {
    pub fn of(query: &Query) -> Self {
        match query.code {
            CL_CONTEXT_DEVICES | CL_PROGRAM_DEVICES => Self::Handles(Kind::Device),
            CL_COMMAND_BUFFER_QUEUES_KHR => Self::Handles(Kind::Queue),
            CL_PROGRAM_BINARIES => Self::Addresses,
            _ if query.call == CallId::clGetDeviceInfo => Self::Partition,
            _ => Self::Properties,
        }
    }
}

/// Worked out once for each call.
pub struct CallPlan {
    /// By position.
    pub pointees: Vec<Option<Pointee>>,
    /// By position: what precedes the value in a log, such as `, size=`.
    pub labels: Vec<String>,
    pub is_command: bool,
}

impl CallPlan {
    pub fn of(call: CallId) -> &'static Self {
        static ALL: LazyLock<Vec<CallPlan>> =
            LazyLock::new(|| CallId::ALL.iter().copied().map(CallPlan::new).collect());
        &ALL[call as usize]
    }

    fn new(call: CallId) -> Self {
        let mut pointees = vec![None; call.spec().params.len()];
        Pointee::all_of(call).for_each(|it| pointees[it.position] = Some(it));
        let label = |(position, (name, _))| match position {
            0 => format!("{name}="),
            _ => format!(", {name}="),
        };
        let params = call.spec().params.iter().copied();
        Self {
            pointees,
            labels: params.enumerate().map(label).collect(),
            is_command: pointee::is_command(call),
        }
    }
}
