//! The codes with which Windows ends a process.

use windows_sys::Win32::Foundation::*;

/// Stands for a call of `abort`, which a C library may end with the plain status 3.
pub const ABORT: i32 = STATUS_FATAL_APP_EXIT;
pub const STATUS_OF_ABORT: i32 = 3;

const GCC_EXCEPTION: i32 = 0x2047_4343;
const MSVC_EXCEPTION: i32 = 0xe06d_7363_u32 as i32;

const CRASHES: [(i32, &str); 14] = [
    (STATUS_ACCESS_VIOLATION, "an access violation"),
    (STATUS_IN_PAGE_ERROR, "an in-page error"),
    (STATUS_DATATYPE_MISALIGNMENT, "a misaligned access"),
    (STATUS_ILLEGAL_INSTRUCTION, "an illegal instruction"),
    (STATUS_PRIVILEGED_INSTRUCTION, "a privileged instruction"),
    (STATUS_INTEGER_DIVIDE_BY_ZERO, "a division by zero"),
    (STATUS_INTEGER_OVERFLOW, "an overflow in a division"),
    (STATUS_STACK_OVERFLOW, "a stack overflow"),
    (STATUS_HEAP_CORRUPTION, "a corrupted heap"),
    (
        STATUS_STACK_BUFFER_OVERRUN,
        "an abort or a failed stack check",
    ),
    (STATUS_BREAKPOINT, "a breakpoint"),
    (GCC_EXCEPTION, "an uncaught C++ exception"),
    (MSVC_EXCEPTION, "an uncaught C++ exception"),
    (ABORT, "an abort"),
];

/// None for a code that is no crash's.
pub fn crash_name(code: i32) -> Option<&'static str> {
    CRASHES.iter().find(|it| it.0 == code).map(|it| it.1)
}

/// Whether an exception with this code is likely to end the process, and so is worth noting.
pub fn is_grave(code: i32) -> bool {
    crash_name(code).is_some() && ![GCC_EXCEPTION, MSVC_EXCEPTION].contains(&code)
}
