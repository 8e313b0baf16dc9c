//! Variables of the calling thread.
//!
//! `thread_local!` in a shared library costs a call that clobbers the argument registers. A
//! descriptor keeps them, and works in a library that is opened late.

/// Declares a variable, and a function that runs its argument on the calling thread's. It starts as
/// zeros, which must be a valid value.
macro_rules! thread_variable {
    ($visibility:vis fn $with:ident($symbol:literal: $type:ty)) => {
        std::arch::global_asm!(
            ".pushsection .tbss, \"awT\", @nobits",
            concat!(".globl ", $symbol),
            concat!(".hidden ", $symbol),
            concat!(".type ", $symbol, ", @object"),
            ".balign 8",
            concat!($symbol, ": .zero {size}"),
            ".popsection",
            size = const size_of::<$type>(),
        );

        #[inline(always)]
        $visibility fn $with<R>(work: impl FnOnce(&$type) -> R) -> R {
            let place: *const $type;
            // SAFETY: this is the ABI's way to a thread's variable, and zeros are a valid value.
            unsafe {
                $crate::arch::variable_address!($symbol, place);
                work(&*place)
            }
        }
    };
}
pub(crate) use thread_variable;
