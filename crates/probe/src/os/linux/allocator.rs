//! Stands in for `malloc` and its family, and for `munmap`.
//!
//! Each export is a jump through a slot. Over glibc's allocator, jemalloc and tcmalloc the slot leads
//! to a wrapper that keeps the heap table. Any other allocator has ways to free and to grow a block that would pass
//! unseen, and sanitizers look at their callers, so there the slot leads straight to the real
//! function. Where the probe is only a layer, or the program has its own `malloc`, nothing calls these.

use super::link_map::LinkMap;
use super::modules::{extent_of, is_ours};
use super::other_allocators;
use super::symbols::{global_symbol, next_symbol};
use super::system::is_readable;
use crate::arch::ReturnSlot;
use crate::os::HeapObserver;
use crate::os::pages::page_size;
use clwhy_api::call_function;
use clwhy_model::Release;
use std::ffi::CStr;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release as Publish};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

/// Fits every function here: none has more than three parameters, and each ignores those that it
/// does not have.
type Function = unsafe extern "C" fn(u64, u64, u64, ReturnSlot) -> u64;

pub struct Export {
    name: &'static CStr,
    slot: &'static AtomicPtr<()>,
    real: &'static AtomicUsize,
    wrapper: Function,
    /// Without the short cuts, which read glibc's headers.
    follow: Function,
}

/// Makes the exports, and their table `EXPORTS`.
macro_rules! export {
    ($observer:ty) => {
        // Those that release come last: see `bind_early`.
        $crate::os::allocator::export!($observer: malloc calloc aligned_alloc memalign valloc
            posix_memalign free realloc malloc_usable_size munmap);
    };
    ($observer:ty: $($name:ident)*) => {
        static EXPORTS: &[$crate::os::allocator::Export] = &[$({
            use std::sync::atomic::AtomicPtr;
            use $crate::{arch, os::allocator};
            static SLOT: AtomicPtr<()> = AtomicPtr::new(first_call as *mut ());
            arch::export_through_slot!($name, SLOT);

            unsafe extern "C" fn first_call(a: u64, b: u64, c: u64, caller: arch::ReturnSlot) -> u64 {
                // SAFETY: these are the caller's arguments.
                unsafe { allocator::first_call(EXPORTS, &SLOT, [a, b, c], caller) }
            }
            allocator::$name::export::<$observer>(&SLOT)
        }),*];
    };
}
pub(crate) use export;

/// Declares the wrappers, for an observer `O`. Within one, `$real` calls the function that it stands
/// in for. A call for which `unless` holds goes straight there, and so needs no frame.
macro_rules! wrappers {
    ($($name:ident $text:literal |$real:ident, $a:pat, $b:pat, $c:pat, $caller:ident| $(unless ($is_plain:expr))? $body:block)*) => {
        $(pub mod $name {
            use super::*;

            pub static REAL: AtomicUsize = AtomicUsize::new(0);

            pub const fn export<O: HeapObserver>(slot: &'static AtomicPtr<()>) -> Export {
                Export { name: $text, slot, real: &REAL, wrapper: wrapper::<O>, follow: follow::<O> }
            }

            #[allow(unused_variables)]
            unsafe extern "C" fn wrapper<O: HeapObserver>(a: u64, b: u64, c: u64, $caller: ReturnSlot) -> u64 {
                let ($a, $b, $c) = (a, b, c);
                $(if $is_plain {
                    // SAFETY: `bind` found the real function, and these are the caller's arguments.
                    return unsafe { function(REAL.load(Relaxed))(a, b, c, $caller) };
                })?
                follow::<O>(a, b, c, $caller)
            }

            #[inline(never)]
            extern "C" fn follow<O: HeapObserver>(a: u64, b: u64, c: u64, $caller: ReturnSlot) -> u64 {
                // SAFETY: `bind` found the real function, and these are the caller's arguments.
                let $real = || unsafe { function(REAL.load(Relaxed))(a, b, c, $caller) };
                let ($a, $b, $c) = (a, b, c);
                $body
            }
        })*
    };
}

wrappers! {
    malloc c"malloc" |real, size, _, _, caller| unless (O::ignores(size, caller)) {
        O::allocated(real(), size, caller)
    }
    calloc c"calloc" |real, count, size, _, caller| unless (O::ignores(count.wrapping_mul(size), caller)) {
        O::allocated(real(), count.wrapping_mul(size), caller)
    }
    aligned_alloc c"aligned_alloc" |real, _, size, _, caller| { O::allocated(real(), size, caller) }
    memalign c"memalign" |real, _, size, _, caller| { O::allocated(real(), size, caller) }
    valloc c"valloc" |real, size, _, _, caller| { O::allocated(real(), size, caller) }
    posix_memalign c"posix_memalign" |real, result, _, size, caller| unless (O::ignores(size, caller)) {
        let error = real();
        if error as i32 == 0 {
            // SAFETY: the allocator has just written the block's address there.
            O::allocated(unsafe { *(result as *const u64) }, size, caller);
        }
        error
    }
    free c"free" |real, start, _, _, caller| unless (start == 0 || header(start) < O::TINY_LIMIT && O::forget_tiny(start)) {
        O::releasing(start, Release::Free, caller);
        real()
    }
    realloc c"realloc" |real, start, size, _, caller| {
        let old = O::releasing(start, Release::Realloc, caller);
        let new = O::allocated(real(), size, caller);
        if let Some(old) = old.filter(|_| new == 0 && size != 0) {
            O::restore(old);
        }
        new
    }
    // A program that asks may use all that it is told.
    malloc_usable_size c"malloc_usable_size" |real, start, _, _, caller| {
        let size = real();
        O::resized(start, Some(size));
        size
    }
    munmap c"munmap" |real, start, size, _, caller| {
        // Another allocator may hold its locks while it unmaps.
        let is_allocators = OTHER.get().is_some_and(|it| it.contains(&caller.frame().return_address));
        if start.is_multiple_of(page_size()) && !is_allocators {
            O::unmapping(start..start.saturating_add(size), caller);
        }
        real()
    }
}

/// The code of jemalloc or tcmalloc, if blocks are followed over one of them.
static OTHER: OnceLock<Range<u64>> = OnceLock::new();

/// Without headers between them, two such blocks may have to share an entry of the table.
pub fn may_lose_block(size: u64) -> bool {
    size <= 16 && OTHER.get().is_some()
}

/// # Safety
/// `address` must be that of a function that [`Function`] fits.
#[inline(always)]
unsafe fn function(address: usize) -> Function {
    // SAFETY: the caller vouches for it.
    unsafe { std::mem::transmute::<usize, Function>(address) }
}

/// glibc's header of a block that is being freed. It counts no less than was asked for.
#[inline(always)]
fn header(start: u64) -> u64 {
    // SAFETY: `free` itself would read this word next.
    unsafe { (start.wrapping_sub(8) as *const u64).read_unaligned() }
}

/// A program with a `malloc` of its own would make its first call here at any time, even from
/// within `dlerror`, whose message a lookup frees.
pub fn bind_early<O: HeapObserver>(exports: &[Export]) {
    bind(exports);
    let (malloc, free) = (malloc::REAL.load(Relaxed), free::REAL.load(Relaxed));
    let is_wrapped = exports[0].slot.load(Relaxed) as usize != malloc;
    // A probe that is only a layer sees none of the blocks.
    let is_preloaded = || is_ours(global_symbol(c"munmap"));
    if !is_wrapped
        && let Some(allocator) = other_allocators::find(malloc)
        && let Some(code) = extent_of(malloc as u64).filter(|it| it.contains(&(free as u64)))
        && is_preloaded()
        && other_allocators::adopt::<O>(allocator)
    {
        OTHER.get_or_init(|| code);
        // From the last, so that `free` is followed before `malloc` is.
        for export in exports.iter().rev() {
            export.slot.store(export.follow as *mut (), Publish);
        }
    }
}

/// # Safety
/// The arguments must be fit for the export whose slot this is.
pub unsafe fn first_call(
    exports: &[Export],
    slot: &AtomicPtr<()>,
    [a, b, c]: [u64; 3],
    caller: ReturnSlot,
) -> u64 {
    match bind(exports) {
        // SAFETY: once bound, the slot holds a function that takes the caller's arguments.
        true => unsafe { function(slot.load(Acquire) as usize)(a, b, c, caller) },
        false => 0,
    }
}

/// Runs at the first allocation or as the probe is loaded, which is before any second thread exists.
/// False for a call that the lookup makes itself: `dlsym` before glibc 2.34 calls `calloc`, and copes
/// with a failure.
#[cold]
fn bind(exports: &[Export]) -> bool {
    static BEGUN: AtomicBool = AtomicBool::new(false);
    if BEGUN.swap(true, Relaxed) {
        return false;
    }
    for export in exports {
        export.real.store(next_symbol(export.name), Relaxed);
    }
    let module = |address| LinkMap::at(address).map(std::ptr::from_ref);
    let glibc = module(next_symbol(c"gnu_get_libc_version"));
    let is_glibcs = |real: &AtomicUsize| module(real.load(Relaxed)) == glibc;
    let is_wrapped = is_glibcs(&malloc::REAL) && is_glibcs(&free::REAL);
    for export in exports {
        let target = match is_wrapped {
            true => export.wrapper as *mut (),
            false => export.real.load(Relaxed) as *mut (),
        };
        export.slot.store(target, Publish);
    }
    true
}

/// Whether the program's `malloc` and `free` both reach the observer, found by trying them. Their
/// addresses do not tell: an executable that is not position-independent has its own for them.
pub fn try_the_allocator(is_known: impl Fn(u64) -> bool) -> bool {
    // SAFETY: these are the process's `malloc` and `free`, and the block is freed once.
    let call = |name, argument| unsafe { call_function(global_symbol(name), &[argument]) };
    let start = call(c"malloc", 64);
    let was_known = is_known(start);
    call(c"free", start);
    was_known && !is_known(start)
}

/// Whether glibc's own records show a block in use at `start` that was asked for with this size.
pub fn allocator_agrees(start: u64, size: u64) -> bool {
    const PREVIOUS_IN_USE: u64 = 1;
    const MAPPED: u64 = 2;
    const FLAGS: u64 = 7;
    /// A header, rounding, and a remainder too small to split off.
    const SLACK: u64 = 80;
    let header = |block: u64| {
        // SAFETY: the word is aligned, and its page can be read.
        is_readable(block - 8).then(|| unsafe { ((block - 8) as *const u64).read_volatile() })
    };
    let agrees = || {
        let own = header(start)?;
        let slack = (own & !FLAGS).checked_sub(size)?;
        Some(match own & MAPPED {
            0 => slack <= SLACK && header(start + (own & !FLAGS))? & PREVIOUS_IN_USE != 0,
            _ => slack <= 2 * page_size() + (1 << start.trailing_zeros()),
        })
    };
    // A library that was bound past another allocator could not free its blocks at all.
    OTHER.get().is_some() || agrees() == Some(true)
}
