//! All that is particular to a processor and its calling convention: assembly, registers and the
//! layout of frames. The macros here make the functions that must name something of a higher layer.

#[cfg(not(all(target_arch = "x86_64", unix)))]
compile_error!("clwhy runs on x86-64, with the System V calling convention");

mod caller;
mod locals;
mod pushed_return;
mod x86_64;

pub(crate) use caller::Caller;
pub(crate) use locals::{StackRoom, with_locals};
pub(crate) use pushed_return::{NativeFrame, ReturnSlot};
pub(crate) use x86_64::*;
