//! Variables of the calling thread.
//!
//! `thread_local!` costs a call here, which clobbers the argument registers and the last error. The
//! module's own section of such variables costs four loads.

/// Leaves in `rax` the address of the calling thread's variable, and changes `r10`.
macro_rules! find_variable {
    ($symbol:literal) => {
        concat!(
            "mov _tls_index(%rip), %eax\n",
            "mov %gs:0x58, %r10\n",
            "mov (%r10, %rax, 8), %rax\n",
            "lea ",
            $symbol,
            "(%rip), %r10\n",
            "add %r10, %rax\n",
            // It begins with the section's address. GNU's linker gets `@secrel32` wrong.
            "sub _tls_used(%rip), %rax"
        )
    };
}
pub(crate) use find_variable;

/// Declares a variable, and a function that runs its argument on the calling thread's. It starts as
/// zeros, which must be a valid value.
macro_rules! thread_variable {
    ($visibility:vis fn $with:ident($symbol:literal: $type:ty)) => {
        std::arch::global_asm!(
            ".section .tls$, \"dw\"",
            concat!(".globl ", $symbol),
            ".balign 8",
            concat!($symbol, ": .zero {size}"),
            ".text",
            size = const size_of::<$type>(),
        );

        #[inline(always)]
        $visibility fn $with<R>(work: impl FnOnce(&$type) -> R) -> R {
            let place: *const $type;
            // SAFETY: this is the ABI's way to a thread's variable, and zeros are a valid value.
            unsafe {
                std::arch::asm!(
                    $crate::arch::find_variable!($symbol),
                    out("rax") place,
                    out("r10") _,
                    options(att_syntax, nostack),
                );
                work(&*place)
            }
        }
    };
}
pub(crate) use thread_variable;
