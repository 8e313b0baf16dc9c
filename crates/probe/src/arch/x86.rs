//! The machine code that both of x86-64's calling conventions share.

use std::arch::asm;

/// The address of a stub in a table of `$rows` by `$columns`. Each goes on to `$target` with its
/// selector in `r11`: its row times 256, plus its column.
macro_rules! numbered_stub {
    ($rows:expr, $columns:expr, $target:path, $index:expr) => {{
        const SIZE: usize = 16;
        #[unsafe(naked)]
        unsafe extern "C" fn stubs() {
            std::arch::naked_asm!(
                ".set clwhy_stub, 0",
                ".rept {rows} * {columns}",
                ".byte 0x41, 0xbb", // mov r11d
                ".long ((clwhy_stub / {columns}) << 8) + (clwhy_stub % {columns})",
                ".byte 0xe9", // jmp, in its long form
                ".long {target} - . - 4",
                ".fill {size} - 11, 1, 0xcc",
                ".set clwhy_stub, clwhy_stub + 1",
                ".endr",
                rows = const $rows,
                columns = const $columns,
                size = const SIZE,
                target = sym $target,
            )
        }
        stubs as *const () as usize + $index * SIZE
    }};
}
pub(crate) use numbered_stub;

#[inline(always)]
pub fn stack_pointer() -> u64 {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

/// Stops an attached debugger in the frame of the function that this is inlined into.
#[inline(always)]
pub fn stop_in_debugger() {
    // SAFETY: a debugger is attached, and takes the signal.
    unsafe { asm!("int3", options(nomem, nostack)) };
}
