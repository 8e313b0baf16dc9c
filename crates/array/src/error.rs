//! What can go wrong, sorted by who can do something about it.

use opencl3::error_codes::*;
use std::fmt;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed.
///
/// Requests are checked and memory is committed before any element changes. Only if the driver fails
/// part of the way are the elements being written left partly new. Nothing is leaked either way.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The caller's bug. The same call will fail again.
    #[error(transparent)]
    Bug(#[from] Mistake),
    /// The request is right and something ran out. It may succeed later, or smaller.
    #[error(transparent)]
    Exhausted(#[from] Shortage),
    /// The device or its driver failed, as after a kernel's fault. The context may be lost.
    #[error("the device failed: {0}")]
    Device(Refusal),
}

/// A bug of the caller's. Sizes and positions are in elements unless they say otherwise.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Mistake {
    #[error("elements {start}..{end} are not a range in an array of {len}")]
    OutOfRange { start: u128, end: u128, len: usize },
    #[error("{len} elements of {size} bytes are more than can be addressed")]
    Overflow { len: usize, size: usize },
    #[error("an element of {size} bytes is empty, or larger than one allocation")]
    ElementSize { size: usize },
    #[error("elements of {found} bytes were given where they have {expected}")]
    ElementMismatch { expected: usize, found: usize },
    #[error("the queue's context was released, and this driver has forgotten it: keep the context")]
    ContextReleased,
    #[error("{0} is 0")]
    Zero(&'static str),
    #[error("argument {arg} has {found} elements, but those before it have {expected}")]
    LengthMismatch {
        arg: usize,
        expected: usize,
        found: usize,
    },
    #[error("no argument is an input, an output or an update, so there is nothing to run over")]
    NothingToRunOver,
    #[error("argument {arg} {problem}")]
    Argument { arg: usize, problem: &'static str },
    #[error("the kernel has {expected} parameters, which the {given} arguments do not match")]
    ArgumentCount { expected: usize, given: usize },
    #[error("argument {arg} would be {value}, which its type cannot hold")]
    IndexOverflow { arg: usize, value: usize },
    #[error(
        "argument {arg} has {pieces} pieces and the kernel takes {slots}: build it with -DCLWHY_PIECES={pieces}"
    )]
    TooManyPieces {
        arg: usize,
        pieces: usize,
        slots: usize,
    },
    #[error(
        "the kernel's arguments take {bytes} bytes, and CL_DEVICE_MAX_PARAMETER_SIZE is {limit}"
    )]
    ParameterSpace { bytes: usize, limit: usize },
    #[error(
        "a window of {len} elements is no multiple of the local size {local}: pass the kernel its length, and guard it"
    )]
    UnevenWindow { len: usize, local: usize },
    #[error("a halo of {halo} on both sides does not fit in one allocation of {limit} elements")]
    HaloTooWide { halo: usize, limit: usize },
    #[error("weights must be finite and not negative, and one must be above 0")]
    Weights,
    /// The driver found the mistake, such as a value of the wrong size. `clwhy run` says what it is.
    #[error("{0}; `clwhy run` says why")]
    Refused(Refusal),
}

/// Which memory ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// The device's.
    Device,
    /// The host's, which a CPU device shares.
    Host,
}

/// What was wanted, and what there was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Shortage {
    /// Which memory ran out.
    pub memory: Memory,
    /// In bytes. 0 if the driver ran out of something of its own, and does not say how much.
    pub wanted: u64,
    /// In bytes: what could be committed, or an upper bound if the request was too large to try.
    pub available: u64,
    /// The driver's answer, if it was asked.
    pub refusal: Option<Refusal>,
}

/// An OpenCL call that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Such as `clEnqueueFillBuffer`.
    pub call: &'static str,
    /// Such as `CL_MEM_OBJECT_ALLOCATION_FAILURE`.
    pub status: i32,
}

impl Shortage {
    /// A shortage that no driver was asked about.
    pub fn new(memory: Memory, wanted: u64, available: u64) -> Self {
        Self {
            memory,
            wanted,
            available,
            refusal: None,
        }
    }

    /// A driver's refusal, whose figures are still to come.
    pub(crate) fn refused(memory: Memory, refusal: Refusal) -> Self {
        Self {
            refusal: Some(refusal),
            ..Self::new(memory, 0, 0)
        }
    }
}

impl Error {
    /// Gives a shortage its figures, and leaves other errors as they are.
    pub(crate) fn with_bytes(mut self, wanted: u64, available: u64) -> Self {
        if let Self::Exhausted(shortage) = &mut self {
            (shortage.wanted, shortage.available) = (wanted, available);
        }
        self
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let ran_out = |memory| Shortage::refused(memory, refusal).into();
        match refusal.status {
            CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES => ran_out(Memory::Device),
            CL_OUT_OF_HOST_MEMORY => ran_out(Memory::Host),
            CL_MAX_SIZE_RESTRICTION_EXCEEDED..=CL_INVALID_VALUE => Mistake::Refused(refusal).into(),
            _ => Self::Device(refusal),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { call, status } = *self;
        write!(f, "{call} answered {} ({status})", error_text(status))
    }
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (wanted, available) = (self.wanted, self.available);
        match (wanted, self.memory) {
            (0, _) => write!(f, "the driver ran out of resources")?,
            (_, Memory::Device) => write!(f, "out of device memory")?,
            (_, Memory::Host) => write!(f, "out of host memory")?,
        }
        if wanted > 0 {
            write!(f, ": {wanted} bytes wanted, {available} available")?;
        }
        self.refusal
            .map_or(Ok(()), |refusal| write!(f, "; {refusal}"))
    }
}
