//! The value of a kernel's argument.

use crate::FindingId;
use clwhy_api::{Address, CallId, Handle};
use clwhy_launch::Passed;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What an argument was last set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Unset,
    /// The driver refused the last attempt, so it may or may not have a value.
    Refused(FindingId),
    Value,
    /// A value of 4 or 8 bytes that is no handle.
    Bits(u64),
    Svm(Address),
    /// No value but a size, as for local memory.
    Null {
        size: u64,
    },
    Object {
        handle: Handle,
        serial: u64,
    },
}

impl Setting {
    pub fn passed(self) -> Passed {
        match self {
            Self::Bits(bits) => Passed::word(bits),
            Self::Null { size } => Passed::Size(size),
            Self::Object { handle, .. } => Passed::Object(handle),
            Self::Svm(pointer) => Passed::Pointer(CallId::clSetKernelArgSVMPointer, pointer),
            Self::Unset | Self::Refused(_) | Self::Value => Passed::Unknown,
        }
    }
}

/// A [`Setting`] in two plain words. OpenCL lets only one thread at a time set a kernel's arguments.
/// It fills a cache line, so that threads with a kernel each do not contend for one.
#[derive(Default)]
#[repr(align(64))]
pub struct SettingSlot([AtomicU64; 2]);

impl SettingSlot {
    #[inline(always)]
    pub fn store(&self, setting: Setting) {
        let (tag, payload) = match setting {
            Setting::Unset => (0, 0),
            Setting::Refused(finding) => (1, finding.0),
            Setting::Value => (2, 0),
            Setting::Null { size } => (3, size),
            Setting::Object { handle, serial } => (6 + serial, handle.0),
            Setting::Bits(bits) => (5, bits),
            Setting::Svm(pointer) => (4, pointer.0),
        };
        self.0[0].store(tag, Relaxed);
        self.0[1].store(payload, Relaxed);
    }

    pub fn load(&self) -> Setting {
        let payload = self.0[1].load(Relaxed);
        match self.0[0].load(Relaxed) {
            0 => Setting::Unset,
            1 => Setting::Refused(FindingId(payload)),
            2 => Setting::Value,
            3 => Setting::Null { size: payload },
            4 => Setting::Svm(Address(payload)),
            5 => Setting::Bits(payload),
            tag => Setting::Object {
                handle: Handle(payload),
                serial: tag - 6,
            },
        }
    }
}
