//! The machine code between a C caller and a hook.
//!
//! Every OpenCL parameter is an integer or a pointer, so one routine serves all calls: it lays the
//! argument registers out as a [`Caller`](super::Caller). A stub for each route and call tells it
//! which it is.

/// Makes `enter` and `enter_route`, for [`call_entry`](crate::arch::call_entry).
macro_rules! entry_routines {
    ($hooks:path, $low_on_stack:path, $active:expr, $targets:path) => {
        /// Expects the selector in `r11`.
        #[unsafe(naked)]
        unsafe extern "C" fn enter() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "push %r11",
                ".cfi_adjust_cfa_offset 8",
                $crate::arch::find_variable!("clwhy_thread"),
                "mov %rsp, %r10", // `StackRoom::holds`, whose answer stays in the flags
                "sub %fs:8(%rax), %r10",
                "cmp %fs:16(%rax), %r10",
                "mov %fs:(%rax), %rax",
                ".irp register, r9, r8, rcx, rdx, rsi, rdi",
                r"push %\register",
                ".cfi_adjust_cfa_offset 8",
                ".endr",
                "mov %rsp, %rdi",
                "movzbl %r11b, %esi",
                "mov %rax, %rdx",
                "lea {hooks}(%rip), %rax",
                "lea (%rax, %rsi, 8), %rax",
                "lea {low_on_stack}(%rip), %rcx",
                "cmovae %rcx, %rax",
                "call *(%rax)",
                ".globl clwhy_return_from_hook",
                ".hidden clwhy_return_from_hook",
                "clwhy_return_from_hook:",
                "add $56, %rsp",
                ".cfi_adjust_cfa_offset -56",
                "ret",
                ".cfi_endproc",
                hooks = sym $hooks,
                low_on_stack = sym $low_on_stack,
                options(att_syntax),
            )
        }

        /// Like `enter`, for a known route. A fast call that has passed one hook goes straight on.
        #[unsafe(naked)]
        unsafe extern "C" fn enter_route() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "push %r11",
                ".cfi_adjust_cfa_offset 8",
                $crate::arch::find_variable!("clwhy_thread"),
                "pop %r11",
                ".cfi_adjust_cfa_offset -8",
                "mov %fs:(%rax), %rax",
                "test %rax, %rax",
                "jz {enter}",
                "movzbl %r11b, %r10d",
                "not %r10",
                "cmp {active}(%rax), %r10",
                "jne {enter}",
                "lea {targets}(%rip), %rax",
                "jmp *(%rax, %r11, 8)",
                ".cfi_endproc",
                enter = sym enter,
                active = const $active,
                targets = sym $targets,
                options(att_syntax),
            )
        }
    };
}
pub(crate) use entry_routines;

/// The body of a naked function that goes on to `$target` with this selector.
macro_rules! enter_with_selector {
    ($target:path, $selector:expr) => {
        std::arch::naked_asm!("mov r11d, {}", "jmp {}", const $selector, sym $target)
    };
}
pub(crate) use enter_with_selector;
