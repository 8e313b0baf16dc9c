//! All that is particular to a processor and its calling convention: assembly, registers and the
//! layout of frames. The macros here make the functions that must name something of a higher layer.

#[cfg(not(all(any(target_arch = "x86_64", target_arch = "aarch64"), unix)))]
compile_error!("clwhy runs on x86-64, with the System V calling convention, and on AArch64");

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod caller;
mod elf_variable;
mod entry_points;
mod locals;
#[cfg(target_arch = "x86_64")]
mod pushed_return;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub(crate) use aarch64::*;
pub(crate) use caller::Caller;
pub(crate) use elf_variable::thread_variable;
pub(crate) use entry_points::{call_entry, export_calls, return_from_hook};
pub(crate) use locals::{StackRoom, with_locals};
#[cfg(target_arch = "x86_64")]
pub(crate) use pushed_return::{NativeFrame, ReturnSlot};
#[cfg(target_arch = "x86_64")]
pub(crate) use x86_64::*;
