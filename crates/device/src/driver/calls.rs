//! Finding an OpenCL function and calling it.

use super::Library;
use clwhy_api::{CallId, Status, status};
use serde::{Deserialize, Serialize};
use std::ffi::c_void;
use std::fmt;

pub(super) type Raw = *mut c_void;

/// A call that did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub call: String,
    pub status: Status,
    /// The function is not there at all, and `status` is only a stand-in.
    pub is_absent: bool,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_absent {
            true => write!(f, "{} is not implemented", self.call),
            false => write!(f, "{} answered {}", self.call, self.status),
        }
    }
}

impl std::error::Error for Failure {}

pub(super) fn check(call: &str, status: i32) -> Result<(), Failure> {
    match Status(status) {
        status::CL_SUCCESS => Ok(()),
        status => Err(Failure {
            call: call.to_owned(),
            status,
            is_absent: false,
        }),
    }
}

/// Where the functions come from.
#[derive(Clone, Copy)]
pub(super) enum Functions {
    Exported(Library),
    /// A driver's dispatch table, for using it without a loader.
    Table(*const Raw),
}

impl Functions {
    pub(super) fn find(self, call: CallId) -> Result<Raw, Failure> {
        let spec = call.spec();
        let found = match self {
            Self::Exported(library) => library.symbol(spec.name),
            Self::Table(table) => spec.dispatch_slot.and_then(|slot| {
                // SAFETY: this module calls nothing newer than OpenCL 1.2, whose slots all tables have.
                let function = unsafe { *table.add(slot) };
                (!function.is_null()).then_some(function)
            }),
        };
        found.ok_or_else(|| Failure {
            call: spec.name.to_owned(),
            status: status::CL_INVALID_OPERATION,
            is_absent: true,
        })
    }
}

/// Calls a function that returns a status or, with `-> Raw`, one that returns an object and takes
/// a pointer for the status after the listed arguments. The listed types must be the function's.
macro_rules! call {
    ($functions:expr, $name:ident($($argument:expr => $type:ty),* $(,)?)) => {
        $functions.find(clwhy_api::CallId::$name).and_then(|function| {
            type Function = unsafe extern "C" fn($($type),*) -> i32;
            let function = std::mem::transmute::<$crate::driver::calls::Raw, Function>(function);
            $crate::driver::calls::check(stringify!($name), function($($argument),*))
        })
    };
    ($functions:expr, $name:ident($($argument:expr => $type:ty),* $(,)?) -> Raw) => {
        $functions.find(clwhy_api::CallId::$name).and_then(|function| {
            type Function = unsafe extern "C" fn($($type,)* *mut i32) -> Raw;
            let function = std::mem::transmute::<Raw, Function>(function);
            let mut status = 0;
            let object = function($($argument,)* &mut status);
            $crate::driver::calls::check(stringify!($name), status)?;
            if object.is_null() {
                return Err($crate::driver::Failure {
                    call: stringify!($name).to_owned(),
                    status: clwhy_api::status::CL_SUCCESS,
                    is_absent: false,
                });
            }
            Ok(object)
        })
    };
}
pub(super) use call;

/// More than any real answer holds. It keeps a broken driver's count from exhausting memory.
const LONGEST_ANSWER: usize = 1 << 24;
const MOST_HANDLES: u32 = 1024;

/// Asks a `clGet*Info` function for the size of its answer, then for the answer.
pub(super) fn answer(
    ask: impl Fn(usize, Raw, *mut usize) -> Result<(), Failure>,
) -> Result<Vec<u8>, Failure> {
    let mut size = 0;
    ask(0, std::ptr::null_mut(), &mut size)?;
    let mut bytes = vec![0u8; size.min(LONGEST_ANSWER)];
    if !bytes.is_empty() {
        ask(bytes.len(), bytes.as_mut_ptr().cast(), &mut size)?;
    }
    Ok(bytes)
}

/// Asks a `clGet*IDs` function for its count, then for the handles. `none` is its status for zero.
pub(super) fn handles(
    none: Status,
    ask: impl Fn(u32, *mut Raw, *mut u32) -> Result<(), Failure>,
) -> Result<Vec<Raw>, Failure> {
    let mut count = 0;
    match ask(0, std::ptr::null_mut(), &mut count) {
        Err(failure) if failure.status == none => return Ok(Vec::new()),
        other => other?,
    }
    let count = count.min(MOST_HANDLES);
    let mut handles = vec![std::ptr::null_mut(); count as usize];
    if count > 0 {
        ask(count, handles.as_mut_ptr(), std::ptr::null_mut())?;
    }
    handles.retain(|handle| !handle.is_null());
    Ok(handles)
}

/// A C string's text.
pub(super) fn text(bytes: &[u8]) -> String {
    let before_zero = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(before_zero).trim().to_owned()
}
