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

use crate::rules::prelude::*;
use clwhy_api::constants::{CL_MEM_READ_ONLY, MEM_FLAGS};

/// One line can set the arguments of many kernels, and each is a finding of its own.
pub(crate) fn key(argument: &Argument) -> u64 {
    key_of((&argument.kernel, argument.index))
}

/// What a kernel does to memory of this flag that it must not.
fn forbidden_by(flag: u64) -> &'static str {
    match flag {
        CL_MEM_READ_ONLY => "writes",
        _ => "reads",
    }
}

/// Points to where a buffer or an image got the flag that forbids an access.
fn blame_flag(diagnosis: Diagnosis, noun: &str, born: Site, flag: u64) -> Diagnosis {
    diagnosis
        .at(born, format!("created here, with {}", MEM_FLAGS.spell_flags(flag)))
        .help(format!("the flag says what kernels may do: create the {noun} with CL_MEM_READ_WRITE, or check that input and output are not swapped"))
}
