//! x86-64, with Microsoft's calling convention and PE.

mod entry;
mod stubs;
mod thread_variable;

pub(crate) use entry::{entry_routines, push_caller};
pub(crate) use stubs::{call_with_return_slot, detour};
pub(crate) use thread_variable::{find_variable, thread_variable};

use super::SPARE_STACK_BYTES;
use std::arch::{asm, naked_asm};

/// How many words of arguments an entry routine pushes. It copies the last two from the stack.
pub const PUSHED_PARAMS: usize = 6;
/// How many bytes above the return address the next argument lies.
pub const FURTHER_PARAMS_OFFSET: usize = 8 + 8 * PUSHED_PARAMS;

// Places in the system's record of a thread, at which `gs` points.
const HANDLERS: usize = 0;
const STACK_END: usize = 0x08;
const STACK_COMMITTED_FROM: usize = 0x10;
const LAST_ERROR: usize = 0x68;
const STACK_START: usize = 0x1478;

/// Calls `begin(work)` on another stack, which the system then takes for the thread's. A walk finds
/// its way back to this one, but an exception does not.
///
/// # Safety
/// `top` must be the aligned end of a committed spare stack that nothing else runs on.
#[unsafe(naked)]
#[allow(improper_ctypes_definitions)]
pub unsafe extern "C-unwind" fn call_on(
    work: &mut &mut dyn FnMut(),
    begin: extern "C-unwind" fn(&mut &mut dyn FnMut()),
    top: u64,
) {
    naked_asm!(
        ".seh_proc {this}",
        "push rbp",
        ".seh_pushreg rbp",
        ".irp field, {handlers}, {end}, {committed}, {start}",
        r"push qword ptr gs:[\field]",
        ".seh_stackalloc 8",
        ".endr",
        "mov rbp, rsp",
        ".seh_setframe rbp, 0",
        ".seh_endprologue",
        "lea rax, [r8 - {size}]",
        "mov qword ptr gs:[{end}], r8",
        "mov qword ptr gs:[{committed}], rax",
        "mov qword ptr gs:[{start}], rax",
        "mov qword ptr gs:[{handlers}], -1", // Wine keeps a list, in the order of addresses
        "lea rsp, [r8 - 32]",
        "call rdx",
        "mov rsp, rbp",
        ".irp field, {start}, {committed}, {end}, {handlers}",
        r"pop qword ptr gs:[\field]",
        ".endr",
        "pop rbp",
        "ret",
        ".seh_endproc",
        this = sym call_on,
        handlers = const HANDLERS,
        end = const STACK_END,
        committed = const STACK_COMMITTED_FROM,
        start = const STACK_START,
        size = const SPARE_STACK_BYTES,
    )
}

/// The system's code for the thread's latest failure.
#[inline(always)]
pub fn last_error() -> u32 {
    let code;
    // SAFETY: every thread has the field.
    unsafe {
        asm!("mov {:e}, gs:[{}]", out(reg) code, const LAST_ERROR, options(nostack, preserves_flags))
    };
    code
}

#[inline(always)]
pub fn set_last_error(code: u32) {
    // SAFETY: as in `last_error`.
    unsafe {
        asm!("mov gs:[{}], {:e}", const LAST_ERROR, in(reg) code, options(nostack, preserves_flags))
    };
}

/// Reads the byte, and returns true. A handler that finds this function's first instruction refused
/// may go on at [`refuse_touch`] instead.
///
/// # Safety
/// There must be such a handler.
#[unsafe(naked)]
pub unsafe extern "C" fn touch(address: u64) -> bool {
    naked_asm!("mov al, [rcx]", "mov eax, 1", "ret")
}

#[unsafe(naked)]
pub unsafe extern "C" fn refuse_touch() -> bool {
    naked_asm!("xor eax, eax", "ret")
}
