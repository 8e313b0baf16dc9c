//! Short pieces of machine code that stand before a function of another's.

/// Makes a function of any parameters. It asks `$choose`, an `extern "C" fn(&mut Caller) -> usize`,
/// where to go, and jumps there with the arguments and the stack as its caller left them.
macro_rules! detour {
    (fn $name:ident => $choose:path) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".seh_proc {this}",
                $crate::arch::push_caller!(),
                "sub $96, %rsp",
                ".seh_stackalloc 96",
                ".seh_endprologue",
                ".irp number, 0, 1, 2, 3",
                r"movups %xmm\number, 32 + 16 * \number(%rsp)",
                ".endr",
                "lea 96(%rsp), %rcx",
                "call {choose}",
                ".irp number, 0, 1, 2, 3",
                r"movups 32 + 16 * \number(%rsp), %xmm\number",
                ".endr",
                "mov 96(%rsp), %rcx",
                "mov 104(%rsp), %rdx",
                "mov 112(%rsp), %r8",
                "mov 120(%rsp), %r9",
                "add $152, %rsp",
                "rex64 jmp *%rax",
                ".seh_endproc",
                this = sym $name,
                choose = sym $choose,
                options(att_syntax),
            )
        }
    };
}
pub(crate) use detour;

/// The body of `$this`, a naked function of up to four parameters. It calls `$target`, which gets a
/// [`ReturnSlot`](crate::arch::ReturnSlot) as its fifth.
macro_rules! call_with_return_slot {
    ($this:path, $target:path) => {
        std::arch::naked_asm!(
            ".seh_proc {this}",
            "sub rsp, 40",
            ".seh_stackalloc 40",
            ".seh_endprologue",
            "lea rax, [rsp + 40]",
            "mov [rsp + 32], rax",
            "call {target}",
            "nop",
            "add rsp, 40",
            "ret",
            ".seh_endproc",
            this = sym $this,
            target = sym $target,
        )
    };
}
pub(crate) use call_with_return_slot;
