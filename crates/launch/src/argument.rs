//! What a kernel is given for one parameter.

use crate::Image;
use clwhy_api::constants::CL_MEM_READ_ONLY;
use clwhy_api::{Address, CallId, Handle};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelArgument {
    pub passed: Passed,
    /// What a handle or a pointer stands for, if that is known and was looked up.
    pub memory: Option<MemoryView>,
    pub sampler: Option<Sampler>,
}

/// What the program gave to the call that sets an argument.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Passed {
    #[default]
    Unknown,
    /// A value of 1, 2, 4 or 8 bytes.
    Number {
        bits: u64,
        size: u8,
    },
    /// A value of another size.
    Bytes(Box<[u8]>),
    /// A size and no value: local memory, or a null pointer.
    Size(u64),
    Object(Handle),
    /// An SVM or USM pointer or a device address, with the call that takes it.
    Pointer(CallId, Address),
}

/// A memory object, or the SVM block that a pointer leads into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MemoryView {
    pub flags: u64,
    /// 0 for an image.
    pub size: u64,
    /// How far into it the argument points: 0 unless it is passed as a pointer.
    pub start: u64,
    pub image: Option<Image>,
    /// The handle or address of the whole buffer or block that holds its bytes.
    pub storage: u64,
    pub storage_size: u64,
    /// Where it begins in its storage.
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampler {
    pub normalized: bool,
    /// Its `cl_addressing_mode`.
    pub addressing: u32,
    /// Its `cl_filter_mode`.
    pub filter: u32,
}

impl From<Passed> for KernelArgument {
    fn from(passed: Passed) -> Self {
        Self {
            passed,
            memory: None,
            sampler: None,
        }
    }
}

impl Passed {
    /// A `cl_ulong`, or a handle.
    pub fn word(bits: u64) -> Self {
        Self::Number { bits, size: 8 }
    }

    pub fn value(bytes: &[u8]) -> Self {
        if !matches!(bytes.len(), 1 | 2 | 4 | 8) {
            return Self::Bytes(bytes.into());
        }
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        Self::Number {
            bits: u64::from_le_bytes(word),
            size: bytes.len() as u8,
        }
    }

    /// Of a value. One of 8 bytes may happen to equal a handle.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::Number { bits, size } => bits.to_le_bytes().get(..(*size).into()).map(Vec::from),
            Self::Bytes(bytes) => Some(bytes.to_vec()),
            Self::Object(Handle(word)) | Self::Pointer(_, Address(word)) => {
                Some(word.to_le_bytes().into())
            }
            _ => None,
        }
    }

    /// A value of 4 or 8 bytes that is no handle, and so may be a count.
    pub fn count(&self) -> Option<u64> {
        match *self {
            Self::Number { bits, size: 4 | 8 } => Some(bits),
            _ => None,
        }
    }

    /// Whether it is a pointer into a buffer.
    pub fn is_device_address(&self) -> bool {
        matches!(
            self,
            Self::Pointer(CallId::clSetKernelArgDevicePointerEXT, _)
        ) && !self.is_null()
    }

    /// Whether a parameter that is a pointer gets NULL by it.
    pub fn is_null(&self) -> bool {
        matches!(
            self,
            Self::Number { bits: 0, .. } | Self::Size(_) | Self::Pointer(_, Address::NULL)
        )
    }
}

impl MemoryView {
    pub fn is_read_only(&self) -> bool {
        self.flags & CL_MEM_READ_ONLY != 0
    }

    /// From where the argument points to the end, without a driver's padding.
    pub fn bytes(&self) -> u64 {
        self.image.map_or(self.size - self.start, |it| it.bytes())
    }
}
