//! Turning a result, or a panic, into a `clwhy_error`.

use crate::reserve;
use clwhy_array::{Error, Memory, Mistake, Refusal, Shortage};
use std::fmt::Display;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

const MESSAGE_BYTES: usize = 256;

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub enum Failure {
    Library(Error),
    /// The name of a parameter, and what is wrong with it.
    Parameter(&'static str, &'static str),
}

impl<T: Into<Error>> From<T> for Failure {
    fn from(error: T) -> Self {
        Self::Library(error.into())
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Status {
    Ok,
    Bug,
    Exhausted,
    DeviceFailed,
    Internal,
}

#[repr(C)]
enum Lacking {
    Nothing,
    DeviceMemory,
    HostMemory,
}

/// `clwhy_error`. Making one allocates nothing.
#[repr(C)]
pub struct Report {
    status: Status,
    cl_status: i32,
    memory: Lacking,
    wanted: u64,
    available: u64,
    message: [u8; MESSAGE_BYTES],
}

impl Report {
    fn new(status: Status, refusal: Option<Refusal>, text: impl Display) -> Self {
        let mut message = [0; MESSAGE_BYTES];
        // A text that is too long is cut short of the last zero.
        let _ = write!(&mut message[..MESSAGE_BYTES - 1], "{text}");
        Self {
            status,
            cl_status: refusal.map_or(0, |refusal| refusal.status),
            memory: Lacking::Nothing,
            wanted: 0,
            available: 0,
            message,
        }
    }

    pub fn of_shortage(shortage: &Shortage) -> Self {
        Self {
            memory: match shortage.memory {
                Memory::Device => Lacking::DeviceMemory,
                Memory::Host => Lacking::HostMemory,
            },
            wanted: shortage.wanted,
            available: shortage.available,
            ..Self::new(Status::Exhausted, shortage.refusal, shortage)
        }
    }

    fn of(failure: &Failure) -> Self {
        match failure {
            Failure::Parameter(name, problem) => {
                Self::new(Status::Bug, None, format_args!("`{name}` {problem}"))
            }
            Failure::Library(error) => match error {
                Error::Bug(Mistake::Refused(refusal)) => {
                    Self::new(Status::Bug, Some(*refusal), error)
                }
                Error::Bug(_) => Self::new(Status::Bug, None, error),
                Error::Exhausted(shortage) => Self::of_shortage(shortage),
                Error::Device(refusal) => Self::new(Status::DeviceFailed, Some(*refusal), error),
            },
        }
    }
}

/// Does the work of one function of the interface.
///
/// # Safety
/// `error` must be NULL or have room for a report.
pub unsafe fn answer(error: *mut Report, work: impl FnOnce() -> Result) -> Status {
    let work = || {
        reserve::admit()?;
        work()
    };
    let report = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => Report::new(Status::Ok, None, ""),
        Ok(Err(failure)) => Report::of(&failure),
        Err(_) => Report::new(
            Status::Internal,
            None,
            "a fault in clwhy-array; standard error says where",
        ),
    };
    let status = report.status;
    if !error.is_null() {
        // SAFETY: as the caller promises.
        unsafe { error.write(report) };
    }
    status
}
