//! Keeps the probe's own failures from the program.

/// The program may look at `errno` after an OpenCL call.
#[cfg(unix)]
#[inline]
pub fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: the location is this thread's, and lives as long as the thread.
    unsafe {
        let errno = libc::__errno_location();
        let before = *errno;
        let result = work();
        *errno = before;
        result
    }
}

/// The program may look at the last error after a call. The probe uses no C library's `errno`.
#[cfg(windows)]
#[inline]
pub fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    let before = crate::arch::last_error();
    let result = work();
    crate::arch::set_last_error(before);
    result
}
