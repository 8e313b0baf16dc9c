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
    Bits {
        bits: u64,
        size: u8,
    },
    Svm(Address),
    /// It leads into a buffer, and means nothing on the host.
    DeviceAddress(Address),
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
    #[inline(always)]
    pub fn word(bits: u64) -> Self {
        Self::Bits { bits, size: 8 }
    }

    /// Whether it tells all that a check inside a kernel needs of the call that set it. For NULL or
    /// local memory, that includes the call's place.
    #[inline(always)]
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Object { .. } | Self::Bits { .. }) && self != Self::word(0)
    }

    pub fn passed(self) -> Passed {
        match self {
            Self::Bits { bits, size } => Passed::Number { bits, size },
            Self::Null { size } => Passed::Size(size),
            Self::Object { handle, .. } => Passed::Object(handle),
            Self::Svm(pointer) => Passed::Pointer(CallId::clSetKernelArgSVMPointer, pointer),
            Self::DeviceAddress(it) => Passed::Pointer(CallId::clSetKernelArgDevicePointerEXT, it),
            Self::Unset | Self::Refused(_) | Self::Value => Passed::Unknown,
        }
    }
}

/// A [`Setting`] in two plain words. OpenCL lets only one thread at a time set a kernel's arguments.
#[derive(Default)]
pub struct SettingSlot([AtomicU64; 2]);

/// The first words, of which the last has the serial number added.
const UNSET: u64 = 0;
const REFUSED: u64 = 1;
const NULL: u64 = 2;
const SVM: u64 = 3;
const DEVICE_ADDRESS: u64 = 4;
const VALUE: u64 = 5;
const HALF_WORD: u64 = 6;
const WORD: u64 = 7;
const OBJECT: u64 = 8;

impl SettingSlot {
    #[inline(always)]
    pub fn store(&self, setting: Setting) {
        let (tag, payload) = match setting {
            Setting::Unset => (UNSET, 0),
            Setting::Refused(finding) => (REFUSED, finding.0),
            Setting::Null { size } => (NULL, size),
            Setting::Svm(pointer) => (SVM, pointer.0),
            Setting::DeviceAddress(address) => (DEVICE_ADDRESS, address.0),
            Setting::Value => (VALUE, 0),
            Setting::Bits { bits, size: 4 } => (HALF_WORD, bits),
            Setting::Bits { bits, .. } => (WORD, bits),
            Setting::Object { handle, serial } => (OBJECT + serial, handle.0),
        };
        self.0[0].store(tag, Relaxed);
        self.0[1].store(payload, Relaxed);
    }

    #[inline(always)]
    pub fn words(&self) -> [u64; 2] {
        [self.0[0].load(Relaxed), self.0[1].load(Relaxed)]
    }

    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.0[0].load(Relaxed) >= VALUE
    }

    /// Its handle and serial number.
    #[inline(always)]
    pub fn object(&self) -> Option<(Handle, u64)> {
        let [tag, payload] = self.words();
        Some((Handle(payload), tag.checked_sub(OBJECT)?))
    }

    #[inline(always)]
    pub fn load(&self) -> Setting {
        self.words().into()
    }
}

impl From<[u64; 2]> for Setting {
    #[inline(always)]
    fn from([tag, payload]: [u64; 2]) -> Self {
        match tag {
            UNSET => Self::Unset,
            REFUSED => Self::Refused(FindingId(payload)),
            NULL => Self::Null { size: payload },
            SVM => Self::Svm(Address(payload)),
            DEVICE_ADDRESS => Self::DeviceAddress(Address(payload)),
            VALUE => Self::Value,
            HALF_WORD => Self::Bits {
                bits: payload,
                size: 4,
            },
            WORD => Self::word(payload),
            tag => Self::Object {
                handle: Handle(payload),
                serial: tag - OBJECT,
            },
        }
    }
}
