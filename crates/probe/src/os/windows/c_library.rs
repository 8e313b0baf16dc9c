//! A process may hold several C libraries, each with its own `malloc`, `exit` and locale.

use super::modules::function_of;
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// That of MinGW's programs, and Microsoft's for releases and for debugging.
pub const NAMES: [&str; 3] = ["msvcrt.dll", "ucrtbase.dll", "ucrtbased.dll"];

/// The function of this name in each that is loaded.
pub fn functions(name: &CStr) -> impl Iterator<Item = usize> {
    NAMES.into_iter().filter_map(|it| function_of(it, name))
}

/// What a function's stand-ins go on to. There is one stand-in for each library.
pub struct RealFunctions([AtomicUsize; NAMES.len()]);

impl RealFunctions {
    pub const fn new() -> Self {
        Self([const { AtomicUsize::new(0) }; NAMES.len()])
    }

    /// Which stand-in serves for `target`. None if all are taken.
    pub fn claim(&self, target: usize) -> Option<usize> {
        let fits = |it: &AtomicUsize| {
            (it.compare_exchange(0, target, Relaxed, Relaxed).err()).is_none_or(|it| it == target)
        };
        self.0.iter().position(fits)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> usize {
        self.0[index].load(Relaxed)
    }
}

/// The address of the stand-in for `$target`, if there is one. It calls `$handler::<$observer, INDEX>`
/// with four words and a `ReturnSlot`, which finds the real function at that index of `$real`.
macro_rules! stand_in_for {
    ($target:expr, $real:expr, $handler:ident::<$observer:ident: $bound:path>) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn stub<O: $bound, const INDEX: usize>() {
            $crate::arch::call_with_return_slot!(stub::<O, INDEX>, $handler::<O, INDEX>)
        }
        let stubs = [
            stub::<$observer, 0>,
            stub::<$observer, 1>,
            stub::<$observer, 2>,
        ];
        $real.claim($target).map(|index| stubs[index] as usize)
    }};
}
pub(super) use stand_in_for;
