//! Short pieces of machine code that stand before a function of another's.

/// Makes a function of any parameters. It asks `$choose`, an `extern "C" fn(&mut Caller) -> usize`,
/// where to go, and jumps there with the arguments and the stack as its caller left them.
macro_rules! detour {
    ($(#[$attribute:meta])* fn $name:ident => $choose:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                ".irp register, r11, r9, r8, rcx, rdx, rsi, rdi, rax",
                r"push %\register",
                ".cfi_adjust_cfa_offset 8",
                ".endr",
                "lea 8(%rsp), %rdi",
                "sub $136, %rsp",
                ".cfi_adjust_cfa_offset 136",
                ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
                r"movups %xmm\number, 16 * \number(%rsp)",
                ".endr",
                "call {choose}",
                "mov %rax, %r10",
                ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
                r"movups 16 * \number(%rsp), %xmm\number",
                ".endr",
                "add $136, %rsp",
                ".cfi_adjust_cfa_offset -136",
                ".irp register, rax, rdi, rsi, rdx, rcx, r8, r9, r11",
                r"pop %\register",
                ".cfi_adjust_cfa_offset -8",
                ".endr",
                "jmp *%r10",
                ".cfi_endproc",
                choose = sym $choose,
                options(att_syntax),
            )
        }
    };
}
pub(crate) use detour;

/// Exports a function of up to three parameters. It jumps to the one that `$slot` holds, which gets
/// a [`ReturnSlot`](super::ReturnSlot) as its fourth.
macro_rules! export_through_slot {
    ($name:ident, $slot:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!("mov rcx, rsp", "jmp qword ptr [rip + {}]", sym $slot)
        }
    };
}
pub(crate) use export_through_slot;

/// The body of a naked function of up to four parameters. It jumps to `$target`, which gets a
/// [`ReturnSlot`](super::ReturnSlot) as its fifth and `$index` as its sixth.
macro_rules! jump_with_index {
    ($target:path, $index:expr) => {
        std::arch::naked_asm!("mov r8, rsp", "mov r9d, {}", "jmp {}", const $index, sym $target)
    };
}
pub(crate) use jump_with_index;

/// Exports a function like `execl`. `$target` gets the first argument, and the others as an array.
macro_rules! export_variadic {
    ($name:ident, $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "pop rax",
                // Right below those that came on the stack.
                "push r9", "push r8", "push rcx", "push rdx", "push rsi",
                "mov rsi, rsp",
                "push rax",
                "call {}",
                "pop rcx",
                "add rsp, 40",
                "push rcx",
                "ret",
                sym $target,
            )
        }
    };
}
pub(crate) use export_variadic;
