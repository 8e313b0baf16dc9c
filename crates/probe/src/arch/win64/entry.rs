//! The machine code between a C caller and a hook.

/// The start of a prologue, which lays out a [`Caller`](crate::arch::Caller) at the stack pointer
/// and leaves that aligned. Expects the selector in `r11`.
macro_rules! push_caller {
    () => {
        concat!(
            ".irp word, %r11, 56(%rsp), 56(%rsp), %r9, %r8, %rdx, %rcx\n",
            "pushq \\word\n",
            ".seh_stackalloc 8\n",
            ".endr"
        )
    };
}
pub(crate) use push_caller;

/// Makes `enter` and `enter_route`, for [`call_entry`](crate::arch::call_entry).
macro_rules! entry_routines {
    ($hooks:path, $low_on_stack:path, $active:expr, $targets:path) => {
        /// Expects the selector in `r11`, and the thread's `Locals` in `rax`.
        #[unsafe(naked)]
        unsafe extern "C" fn enter() {
            std::arch::naked_asm!(
                ".seh_proc {this}",
                $crate::arch::push_caller!(),
                "sub $32, %rsp",
                ".seh_stackalloc 32",
                ".seh_endprologue",
                "lea 32(%rsp), %rcx",
                "movzbl %r11b, %edx",
                "mov (%rax), %r8",
                "mov %rsp, %r10", // `StackRoom::holds`, whose answer stays in the flags
                "sub 8(%rax), %r10",
                "cmp 16(%rax), %r10",
                "lea {hooks}(%rip), %rax",
                "lea (%rax, %rdx, 8), %rax",
                "lea {low_on_stack}(%rip), %r9",
                "cmovae %r9, %rax",
                "call *(%rax)",
                ".globl clwhy_return_from_hook",
                "clwhy_return_from_hook:",
                "nop",
                "add $88, %rsp",
                "ret",
                ".seh_endproc",
                this = sym enter,
                hooks = sym $hooks,
                low_on_stack = sym $low_on_stack,
                options(att_syntax),
            )
        }

        /// Expects the selector in `r11`. A fast call that has passed one hook goes straight on.
        #[unsafe(naked)]
        unsafe extern "C" fn enter_route() {
            std::arch::naked_asm!(
                $crate::arch::find_variable!("clwhy_thread"),
                "mov (%rax), %r10",
                "test %r10, %r10",
                "jz {enter}",
                "mov {active}(%r10), %r10",
                "not %r10",
                "cmp $255, %r10",
                "ja {enter}",
                "cmp %r11b, %r10b",
                "jne {enter}",
                "lea {targets}(%rip), %rax",
                "jmp *(%rax, %r11, 8)",
                enter = sym enter,
                active = const $active,
                targets = sym $targets,
                options(att_syntax),
            )
        }
    };
}
pub(crate) use entry_routines;
