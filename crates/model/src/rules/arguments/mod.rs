//! Kernel arguments.

pub mod argument_address;
pub mod argument_index;
pub mod argument_kind;
pub mod argument_released;
pub mod argument_size;
pub mod argument_type;
pub mod argument_unset;
pub mod buffer_access;
pub mod element_type;
pub mod given;
pub mod image_access;

use crate::argument::Argument;
use std::hash::BuildHasher;

/// One line can set the arguments of many kernels, and each is a finding of its own.
pub(crate) fn key(argument: &Argument) -> u64 {
    rustc_hash::FxBuildHasher.hash_one((&argument.kernel, argument.index))
}

/// What a kernel does to memory of this flag that it must not.
fn forbidden_by(flag: u64) -> &'static str {
    match flag {
        clwhy_api::constants::CL_MEM_READ_ONLY => "writes",
        _ => "reads",
    }
}
