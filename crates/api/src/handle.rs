//! The two kinds of pointer that cross the API: handles of objects, and plain addresses.

use serde::{Deserialize, Serialize};
use std::fmt;

/// What a program passed or got as an OpenCL object. It may be anything, and is never dereferenced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Handle(pub u64);

impl Handle {
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }
}

/// An address in the program's memory.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Hash, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Address(pub u64);

impl Address {
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    pub fn of<T: ?Sized>(value: &T) -> Self {
        Self(std::ptr::from_ref(value).cast::<u8>() as u64)
    }

    /// For a place that a call writes to.
    pub fn of_mut<T: ?Sized>(value: &mut T) -> Self {
        Self(std::ptr::from_mut(value).cast::<u8>() as u64)
    }

    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => f.write_str("NULL"),
            address => write!(f, "{address:#x}"),
        }
    }
}

/// The handle types of OpenCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Platform,
    Device,
    Context,
    Queue,
    Mem,
    Sampler,
    Program,
    Kernel,
    Event,
    CommandBuffer,
}

impl Kind {
    /// The word for it in a sentence.
    pub const fn noun(self) -> &'static str {
        match self {
            Self::Platform => "platform",
            Self::Device => "device",
            Self::Context => "context",
            Self::Queue => "command queue",
            Self::Mem => "memory object",
            Self::Sampler => "sampler",
            Self::Program => "program",
            Self::Kernel => "kernel",
            Self::Event => "event",
            Self::CommandBuffer => "command buffer",
        }
    }

    pub const fn c_type(self) -> &'static str {
        match self {
            Self::Platform => "cl_platform_id",
            Self::Device => "cl_device_id",
            Self::Context => "cl_context",
            Self::Queue => "cl_command_queue",
            Self::Mem => "cl_mem",
            Self::Sampler => "cl_sampler",
            Self::Program => "cl_program",
            Self::Kernel => "cl_kernel",
            Self::Event => "cl_event",
            Self::CommandBuffer => "cl_command_buffer_khr",
        }
    }
}
