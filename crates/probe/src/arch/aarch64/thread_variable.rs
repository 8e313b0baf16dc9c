//! The way to a thread's variable through its descriptor.

/// Leaves the address of the calling thread's variable in `x0`. It also changes `x10`, `x30` and
/// the flags.
macro_rules! find_variable {
    ($symbol:literal) => {
        concat!(
            concat!("adrp x0, :tlsdesc:", $symbol, "\n"),
            concat!("ldr x10, [x0, :tlsdesc_lo12:", $symbol, "]\n"),
            concat!("add x0, x0, :tlsdesc_lo12:", $symbol, "\n"),
            concat!(".tlsdesccall ", $symbol, "\n"),
            "blr x10\n",
            "mrs x10, tpidr_el0\n",
            "add x0, x0, x10",
        )
    };
}
pub(crate) use find_variable;

/// Sets `$place` to the address of the calling thread's variable.
macro_rules! variable_address {
    ($symbol:literal, $place:ident) => {
        std::arch::asm!(
            $crate::arch::find_variable!($symbol),
            out("x0") $place,
            clobber_abi("C"),
        )
    };
}
pub(crate) use variable_address;
