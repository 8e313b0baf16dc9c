//! The further ways in which jemalloc and tcmalloc hand out and take back blocks.
//!
//! The probe cannot export these: programs test for them, and C++'s operators may have no
//! definition to pass a call on to. So the allocator's own are redirected, where it is in use.

use super::link_map::LinkMap;
use crate::arch::{self, ReturnSlot};
use crate::os::HeapObserver;
use clwhy_api::call_function;
use clwhy_model::Release;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy)]
enum HeapEffect {
    Allocates,
    Frees,
    Moves,
    /// The block grows in place, or the program learns how much more of it is usable.
    Resizes,
}

macro_rules! functions {
    ($($role:ident: $($index:literal $name:literal)*;)*) => {
        const FUNCTIONS: &[(&CStr, HeapEffect)] = &[$($(($name, HeapEffect::$role),)*)*];

        fn stubs<O: HeapObserver>() -> [u64; FUNCTIONS.len()] {
            [$($(stub::<O, $index> as *const () as u64,)*)*]
        }
    };
}

// Those that allocate come last, so that no block is followed whose release would pass unseen.
functions! {
    Frees: 0 c"_ZdlPv" 1 c"_ZdaPv" 2 c"_ZdlPvm" 3 c"_ZdaPvm"
        4 c"_ZdlPvRKSt9nothrow_t" 5 c"_ZdaPvRKSt9nothrow_t"
        6 c"_ZdlPvSt11align_val_t" 7 c"_ZdaPvSt11align_val_t"
        8 c"_ZdlPvmSt11align_val_t" 9 c"_ZdaPvmSt11align_val_t"
        10 c"_ZdlPvSt11align_val_tRKSt9nothrow_t" 11 c"_ZdaPvSt11align_val_tRKSt9nothrow_t"
        12 c"dallocx" 13 c"sdallocx" 14 c"free_sized" 15 c"free_aligned_sized" 16 c"cfree"
        17 c"tc_free" 18 c"tc_free_sized" 19 c"tc_cfree" 20 c"tc_delete" 21 c"tc_deletearray";
    Moves: 22 c"rallocx" 23 c"tc_realloc";
    Resizes: 24 c"xallocx" 25 c"sallocx" 26 c"tc_malloc_size";
    Allocates: 27 c"_Znwm" 28 c"_Znam" 29 c"_ZnwmRKSt9nothrow_t" 30 c"_ZnamRKSt9nothrow_t"
        31 c"_ZnwmSt11align_val_t" 32 c"_ZnamSt11align_val_t";
}

static REAL: [AtomicU64; FUNCTIONS.len()] = [const { AtomicU64::new(0) }; FUNCTIONS.len()];

#[unsafe(naked)]
unsafe extern "C" fn stub<O: HeapObserver, const INDEX: usize>() {
    arch::jump_with_index!(follow::<O>, INDEX)
}

/// `new` may throw.
unsafe extern "C-unwind" fn follow<O: HeapObserver>(
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    caller: ReturnSlot,
    index: usize,
) -> u64 {
    // SAFETY: `adopt` found the real function, and these are the caller's arguments.
    let real = || unsafe { call_function(REAL[index].load(Relaxed) as usize, &[a, b, c, d]) };
    match FUNCTIONS[index].1 {
        HeapEffect::Allocates => return O::allocated(real(), a, caller),
        HeapEffect::Frees => _ = O::releasing(a, Release::Free, caller),
        HeapEffect::Moves => _ = O::releasing(a, Release::Realloc, caller),
        HeapEffect::Resizes => O::resized(a, None),
    }
    real()
}

/// The allocator that this `malloc` belongs to, if it is one of the two.
pub fn find(malloc: usize) -> Option<&'static LinkMap> {
    LinkMap::at(malloc).filter(|it| {
        it.function(c"mallctl")
            .or(it.function(c"tc_malloc"))
            .is_some()
    })
}

/// From a constructor. False if some of its functions would pass unseen.
pub fn adopt<O: HeapObserver>(allocator: &LinkMap) -> bool {
    let stubs = stubs::<O>();
    let is_whole = FUNCTIONS
        .iter()
        .zip(&REAL)
        .zip(stubs)
        .all(|(((name, _), real), stub)| {
            allocator.function(name).is_none_or(|function| {
                real.store(function, Relaxed);
                allocator.redirect(name, stub)
            })
        });
    let others = LinkMap::all().filter(|it| !std::ptr::eq(*it, allocator));
    for import in others.flat_map(LinkMap::imports) {
        let target = import.target();
        let is_it = |index: &usize| {
            REAL[*index].load(Relaxed) == target && FUNCTIONS[*index].0 == import.name()
        };
        if let Some(index) = (0..FUNCTIONS.len()).find(is_it).filter(|_| target != 0) {
            import.bind(stubs[index]);
        }
    }
    is_whole
}
