//! All that is particular to a processor and its calling convention: assembly, registers and the
//! layout of frames. The macros here make the functions that must name something of a higher layer.

#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", unix))))]
compile_error!("clwhy runs on x86-64, and on AArch64 with Linux");

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod caller;
#[cfg(unix)]
mod elf_variable;
mod entry_points;
mod locals;
#[cfg(target_arch = "x86_64")]
mod pushed_return;
#[cfg(windows)]
mod win64;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(all(target_arch = "x86_64", unix))]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub(crate) use aarch64::*;
pub(crate) use caller::Caller;
pub(crate) use entry_points::{call_entry, return_from_hook};
pub(crate) use locals::{SPARE_STACK_BYTES, StackRoom, with_locals};
#[cfg(windows)]
pub(crate) use win64::*;
#[cfg(all(target_arch = "x86_64", unix))]
pub(crate) use x86_64::*;
#[cfg(unix)]
pub(crate) use {elf_variable::thread_variable, entry_points::export_calls};
#[cfg(target_arch = "x86_64")]
pub(crate) use {
    pushed_return::{NativeFrame, ReturnSlot},
    x86::{numbered_stub, stack_pointer, stop_in_debugger},
};
