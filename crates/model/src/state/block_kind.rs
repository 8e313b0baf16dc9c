//! The kinds of memory that a program knows by an address, and not by a handle.

use clwhy_api::CallId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlockKind {
    Svm,
    HostUsm,
    DeviceUsm,
    SharedUsm,
}

impl BlockKind {
    pub fn allocated_by(call: CallId) -> Self {
        match call {
            CallId::clHostMemAllocINTEL => Self::HostUsm,
            CallId::clDeviceMemAllocINTEL => Self::DeviceUsm,
            CallId::clSharedMemAllocINTEL => Self::SharedUsm,
            _ => Self::Svm,
        }
    }

    pub fn is_usm(self) -> bool {
        self != Self::Svm
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Svm => "SVM block",
            Self::HostUsm => "host USM block",
            Self::DeviceUsm => "device USM block",
            Self::SharedUsm => "shared USM block",
        }
    }
}
