//! AArch64, with its standard calling convention and ELF.
//!
//! The program and its libraries may have their branch targets checked. So each function here that
//! is reached through a pointer begins with `bti c`, and each jump to another's goes through `x16`.
//! Older processors skip that instruction.

mod entry;
mod frames;
mod stubs;
mod thread_variable;

pub(crate) use entry::{enter_with_selector, entry_routines};
pub(crate) use frames::{NativeFrame, ReturnSlot};
pub(crate) use stubs::{
    detour, export_through_slot, export_variadic, jump_with_index, numbered_stub, push_caller,
};
pub(crate) use thread_variable::{find_variable, variable_address};

use std::arch::{asm, naked_asm};

/// How many words of arguments an entry routine pushes.
pub const PUSHED_PARAMS: usize = 8;
/// How many bytes above the return address, as an entry routine pushes it, the next argument lies.
pub const FURTHER_PARAMS_OFFSET: usize = 8;

/// The relocations that store a symbol's address: `R_AARCH64_ABS64`, `GLOB_DAT` and `JUMP_SLOT`.
pub const ADDRESS_RELOCATIONS: [u32; 3] = [257, 1025, 1026];

/// Calls `begin(work)` on another stack. Exceptions and debuggers find their way back to this one.
///
/// # Safety
/// `top` must be the aligned end of a stack that nothing else runs on.
#[unsafe(naked)]
#[allow(improper_ctypes_definitions)]
pub unsafe extern "C-unwind" fn call_on(
    work: &mut &mut dyn FnMut(),
    begin: extern "C-unwind" fn(&mut &mut dyn FnMut()),
    top: u64,
) {
    naked_asm!(
        ".cfi_startproc",
        "bti c",
        "stp x29, x30, [sp, -16]!",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "mov x29, sp",
        ".cfi_def_cfa_register x29",
        "mov sp, x2",
        "blr x1",
        "mov sp, x29",
        "ldp x29, x30, [sp], 16",
        ".cfi_def_cfa sp, 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
    )
}

#[inline(always)]
pub fn stack_pointer() -> u64 {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

/// Stops an attached debugger in the frame of the function that this is inlined into.
#[inline(always)]
pub fn stop_in_debugger() {
    // SAFETY: a debugger is attached, and takes the signal. With this number it can go on afterwards.
    unsafe { asm!("brk 0xf000", options(nomem, nostack)) };
}
