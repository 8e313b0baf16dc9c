//! The way to a thread's variable through its descriptor.

/// Leaves in `rax` how far the calling thread's variable lies from its `fs`.
macro_rules! find_variable {
    ($symbol:literal) => {
        concat!(
            "lea ",
            $symbol,
            "@tlsdesc(%rip), %rax\ncall *",
            $symbol,
            "@tlscall(%rax)"
        )
    };
}
pub(crate) use find_variable;

/// Sets `$place` to the address of the calling thread's variable.
macro_rules! variable_address {
    ($symbol:literal, $place:ident) => {
        std::arch::asm!(
            $crate::arch::find_variable!($symbol),
            "add %fs:0, %rax",
            out("rax") $place,
            clobber_abi("C"),
            options(att_syntax),
        )
    };
}
pub(crate) use variable_address;
