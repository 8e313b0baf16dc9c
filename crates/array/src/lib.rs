//! OpenCL arrays larger than one allocation, which survive running out of memory.
//!
//! | To | Use |
//! |---|---|
//! | Hold more than `CL_DEVICE_MAX_MEM_ALLOC_SIZE` | [`Array`] |
//! | Run an element-wise kernel or a stencil on it, unchanged | [`Launch`] |
//! | Index all of it from a kernel | [`Arg::whole`] and [`KERNEL_HEADER`] |
//! | Work on more than the device holds, or on several devices | [`Stream`] |
//! | Free something and try again | [`Options::reclaim`] |
//!
//! ```
//! use clwhy_array::{Arg, Array, Launch};
//! use opencl3::{kernel::Kernel, program::Program};
//! # let (context, queue) = include!("../tests/open.expr");
//!
//! let source = "kernel void scale(global float *a, float by) { a[get_global_id(0)] *= by; }";
//! let program = Program::create_and_build_from_source(&context, source, "")?;
//! let scale = Kernel::create(&program, "scale")?;
//!
//! let mut array = Array::<f32>::new(&queue, 1_000_000)?;
//! array.fill(.., 1.5)?;
//! // SAFETY: each work-item touches its own element.
//! unsafe { Launch::new(&scale).run(&[Arg::update(&mut array), Arg::value(&2.0f32)]) }?;
//! assert_eq!(array.to_vec(999_998..)?, [3.0, 3.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every operation comes after the commands already in its queue and is complete when it returns, so
//! an [`Error`] belongs to the call that gives it. Only running a kernel is `unsafe`, since nothing
//! here can check what its code does.

#![warn(missing_docs)]

mod arg;
mod array;
mod cl;
mod error;
mod fill;
mod launch;
mod layout;
mod memory;
mod raw;
mod signature;
mod split;
mod stream;
mod window;

pub use arg::{Access, Arg, Elements, Index};
pub use array::{Array, Options};
pub use error::{Error, Memory, Mistake, Refusal, Result, Shortage};
pub use launch::Launch;
pub use raw::{RawArray, RawSlice};
pub use split::split;
pub use stream::Stream;

/// The OpenCL C header for [`Arg::whole`]. Put it before your source, in one string:
/// `opencl3` 0.12 passes a list of several sources wrongly.
///
/// ```c
#[doc = include_str!("../include/clwhy_array_kernel.h")]
/// ```
pub const KERNEL_HEADER: &str = include_str!("../include/clwhy_array_kernel.h");

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
