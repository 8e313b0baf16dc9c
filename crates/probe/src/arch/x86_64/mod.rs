//! x86-64, with the System V calling convention and ELF.

mod entry;
mod stubs;
mod thread_variable;

pub(crate) use entry::{enter_with_selector, entry_routines};
pub(crate) use stubs::{detour, export_through_slot, export_variadic, jump_with_index};
pub(crate) use thread_variable::{find_variable, variable_address};

use std::arch::naked_asm;

/// How many words of arguments an entry routine pushes.
pub const PUSHED_PARAMS: usize = 6;
/// How many bytes above the return address the next argument lies.
pub const FURTHER_PARAMS_OFFSET: usize = 8;

/// The relocations that store a symbol's address: `R_X86_64_64`, `GLOB_DAT` and `JUMP_SLOT`.
pub const ADDRESS_RELOCATIONS: [u32; 3] = [1, 6, 7];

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
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}
