//! The machine code between a C caller and a hook.

/// Makes `enter` and `enter_route`, for [`call_entry`](crate::arch::call_entry).
macro_rules! entry_routines {
    ($hooks:path, $low_on_stack:path, $active:expr, $targets:path) => {
        /// Expects the selector in `x9`.
        #[unsafe(naked)]
        unsafe extern "C" fn enter() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                $crate::arch::push_caller!(),
                $crate::arch::find_variable!("clwhy_thread"),
                "ldp x2, x3, [x0]",
                "ldr x4, [x0, 16]",
                "mov x0, sp",
                "sub x3, x0, x3", // `StackRoom::holds`, whose answer stays in the flags
                "cmp x3, x4",
                "and x1, x9, 0xff",
                "adrp x3, {hooks}",
                "add x3, x3, :lo12:{hooks}",
                "add x3, x3, x1, lsl 3",
                "adrp x4, {low_on_stack}",
                "add x4, x4, :lo12:{low_on_stack}",
                "csel x3, x3, x4, lo",
                "ldr x3, [x3]",
                "blr x3",
                ".globl clwhy_return_from_hook",
                ".hidden clwhy_return_from_hook",
                "clwhy_return_from_hook:",
                "ldr x30, [sp, 72]",
                "add sp, sp, 80",
                ".cfi_def_cfa_offset 0",
                ".cfi_restore x30",
                "ret",
                ".cfi_endproc",
                hooks = sym $hooks,
                low_on_stack = sym $low_on_stack,
            )
        }

        /// Like `enter`, for a known route. A fast call that has passed one hook goes straight on.
        #[unsafe(naked)]
        unsafe extern "C" fn enter_route() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "stp x0, x30, [sp, -16]!",
                ".cfi_def_cfa_offset 16",
                ".cfi_offset x30, -8",
                $crate::arch::find_variable!("clwhy_thread"),
                "ldr x10, [x0]",
                "ldp x0, x30, [sp], 16",
                ".cfi_def_cfa_offset 0",
                ".cfi_restore x30",
                "cbz x10, 2f",
                "ldr x10, [x10, {active}]",
                "and x11, x9, 0xff",
                "mvn x11, x11",
                "cmp x10, x11",
                "b.ne 2f",
                "adrp x10, {targets}",
                "add x10, x10, :lo12:{targets}",
                "ldr x16, [x10, x9, lsl 3]",
                "br x16",
                // A conditional branch does not reach far enough.
                "2: b {enter}",
                ".cfi_endproc",
                enter = sym enter,
                active = const $active,
                targets = sym $targets,
            )
        }
    };
}
pub(crate) use entry_routines;

/// The body of a naked function that goes on to `$target` with this selector.
macro_rules! enter_with_selector {
    ($target:path, $selector:expr) => {
        std::arch::naked_asm!("bti c", "mov x9, {}", "b {}", const $selector, sym $target)
    };
}
pub(crate) use enter_with_selector;
