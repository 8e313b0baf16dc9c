//! The machine code between a C caller and a function whose parameters are unknown.

use crate::hooks::unfollowed::{MOST_FUNCTIONS, called};
use std::arch::naked_asm;

const STUB_SIZE: usize = 16;

/// Expects the function's index in `r11`. It keeps every register that can hold an argument, and
/// jumps on with the stack as the caller left it.
#[unsafe(naked)]
unsafe extern "C" fn pass() {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rax, r9, r8, rcx, rdx, rsi, rdi",
        r"push %\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "sub $128, %rsp",
        ".cfi_adjust_cfa_offset 128",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movups %xmm\number, 16 * \number(%rsp)",
        ".endr",
        "mov %r11, %rsi",
        "lea 184(%rsp), %rdx",
        "call {called}",
        "mov %rax, %r11",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movups 16 * \number(%rsp), %xmm\number",
        ".endr",
        "add $128, %rsp",
        ".cfi_adjust_cfa_offset -128",
        ".irp register, rdi, rsi, rdx, rcx, r8, r9, rax",
        r"pop %\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "jmp *%r11",
        ".cfi_endproc",
        called = sym called,
        options(att_syntax),
    )
}

#[unsafe(naked)]
unsafe extern "C" fn stubs() {
    naked_asm!(
        ".set clwhy_unfollowed, 0",
        ".rept {count}",
        ".byte 0x41, 0xbb", // mov r11d
        ".long clwhy_unfollowed",
        ".byte 0xe9", // jmp, in its long form
        ".long {pass} - . - 4",
        ".fill {size} - 11, 1, 0xcc",
        ".set clwhy_unfollowed, clwhy_unfollowed + 1",
        ".endr",
        count = const MOST_FUNCTIONS,
        size = const STUB_SIZE,
        pass = sym pass,
    )
}

/// The address of a function that stands for the one with this index.
pub fn unfollowed_stub(index: usize) -> usize {
    stubs as *const () as usize + index * STUB_SIZE
}
