//! The caller's pointers and handles as Rust values. Each must be NULL or valid for as long as it is used.

use crate::error::{Failure, Result};
use opencl3::command_queue::CommandQueue;
use opencl3::kernel::Kernel;
use opencl3::types::{cl_command_queue, cl_kernel};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

/// Far above any real need, and small enough for the reserve.
const LONGEST_LIST: usize = 1024;

pub fn present<T>(pointer: *const T, name: &'static str) -> Result<NonNull<T>> {
    NonNull::new(pointer.cast_mut()).ok_or(Failure::Parameter(name, "is NULL"))
}

pub unsafe fn object<'a, T>(pointer: *const T, name: &'static str) -> Result<&'a T> {
    // SAFETY: it is not NULL, and so it is valid.
    Ok(unsafe { present(pointer, name)?.as_ref() })
}

/// NULL will do for no items.
pub fn items<T>(pointer: *const T, count: usize, name: &'static str) -> Result<NonNull<[T]>> {
    let start = match count {
        0 => NonNull::dangling(),
        _ => present(pointer, name)?,
    };
    Ok(NonNull::slice_from_raw_parts(start, count))
}

pub unsafe fn list<'a, T>(pointer: *const T, count: usize, name: &'static str) -> Result<&'a [T]> {
    if count > LONGEST_LIST {
        return Err(Failure::Parameter(name, "has more than 1024 items"));
    }
    // SAFETY: it is empty or not NULL, and so it is valid.
    Ok(unsafe { items(pointer, count, name)?.as_ref() })
}

/// Gives a result that the caller may not want.
pub unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: it is not NULL, and so it is valid.
        unsafe { place.write(value) };
    }
}

pub fn queue(handle: cl_command_queue) -> Result<ManuallyDrop<CommandQueue>> {
    present(handle, "queue")?;
    Ok(ManuallyDrop::new(CommandQueue::new(handle, 1)))
}

pub fn kernel(handle: cl_kernel) -> Result<ManuallyDrop<Kernel>> {
    present(handle, "kernel")?;
    Ok(ManuallyDrop::new(Kernel::new(handle)))
}
