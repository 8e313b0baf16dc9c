//! The boundary to OpenCL: owned handles, and the commands of version 1.2 that the library needs.
//!
//! These stand in for `opencl3`'s types, which cannot share an object and panic if a release fails.

#![allow(unsafe_code)]

mod batch;
mod buffer;
mod kernel;
mod pinned;
mod queue;

pub use batch::{Batch, Event};
pub use buffer::Buffer;
pub use kernel::Kernel;
pub use pinned::Pinned;
pub use queue::Queue;

use crate::error::{Error, Refusal};
use std::ffi::c_void;

/// One reference to an OpenCL object.
#[derive(Debug)]
struct Handle {
    object: *mut c_void,
    release: Release,
}

type Release = unsafe fn(*mut c_void) -> Result<(), i32>;

impl Handle {
    fn new(object: *mut c_void, release: Release) -> Self {
        Self { object, release }
    }
}

// SAFETY: every OpenCL call on the objects held this way is thread-safe.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle owns one reference. Nothing can be done about a failure.
        let _ = unsafe { (self.release)(self.object) };
    }
}

fn refused(call: &'static str) -> impl Fn(i32) -> Error {
    move |status| Refusal { call, status }.into()
}
