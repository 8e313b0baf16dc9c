//! The further ways in which jemalloc and tcmalloc hand out and take back blocks.
//!
//! The probe cannot export these: programs test for them, and C++'s operators may have no
//! definition to pass a call on to. So the allocator's own are redirected, where it is in use.

use super::allocator::{allocated, released};
use super::linking::Linked;
use crate::runtime::heap::table;
use clwhy_model::Release;
use std::arch::naked_asm;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy)]
enum Deed {
    Allocates,
    Frees,
    Moves,
    /// The block grows in place, or the program learns how much more of it is usable.
    Resizes,
}

macro_rules! functions {
    ($($deed:ident: $($index:literal $name:literal)*;)*) => {
        const FUNCTIONS: &[(&CStr, Deed)] = &[$($(($name, Deed::$deed),)*)*];
        const STUBS: &[unsafe extern "C" fn()] = &[$($(stub::<$index>,)*)*];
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
unsafe extern "C" fn stub<const INDEX: usize>() {
    naked_asm!("mov r8, rsp", "mov r9d, {}", "jmp {}", const INDEX, sym follow)
}

/// `slot` is where the caller's return address lies. `new` may throw.
unsafe extern "C-unwind" fn follow(
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    slot: *const u64,
    index: usize,
) -> u64 {
    // SAFETY: `adopt` found the real function, and these are the caller's arguments.
    let real = || unsafe { super::forward(REAL[index].load(Relaxed) as usize, &[a, b, c, d]) };
    match FUNCTIONS[index].1 {
        Deed::Allocates => return allocated(real(), a, slot),
        Deed::Frees => released(a, Release::Free, slot),
        Deed::Moves => released(a, Release::Realloc, slot),
        Deed::Resizes => table::remove(a),
    };
    real()
}

/// The allocator that this `malloc` belongs to, if it is one of the two.
pub fn find(malloc: usize) -> Option<&'static Linked> {
    Linked::at(malloc).filter(|it| {
        it.function(c"mallctl")
            .or(it.function(c"tc_malloc"))
            .is_some()
    })
}

/// From a constructor. False if some of its functions would pass unseen.
pub fn adopt(allocator: &Linked) -> bool {
    let is_whole = FUNCTIONS
        .iter()
        .zip(&REAL)
        .zip(STUBS)
        .all(|(((name, _), real), stub)| {
            allocator.function(name).is_none_or(|function| {
                real.store(function, Relaxed);
                allocator.redirect(name, *stub as usize as u64)
            })
        });
    let others = Linked::all().filter(|it| !std::ptr::eq(*it, allocator));
    for import in others.flat_map(Linked::imports) {
        let target = import.target();
        let is_it = |index: &usize| {
            REAL[*index].load(Relaxed) == target && FUNCTIONS[*index].0 == import.name()
        };
        if let Some(index) = (0..FUNCTIONS.len()).find(is_it).filter(|_| target != 0) {
            import.bind(STUBS[index] as usize as u64);
        }
    }
    is_whole
}
