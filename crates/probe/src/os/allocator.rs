//! Stands in for `malloc` and its family, and for `munmap`.
//!
//! Each export is a jump through a slot. Over glibc's allocator, jemalloc and tcmalloc the slot leads
//! to a wrapper that keeps the heap table. Any other allocator has ways to free and to grow a block that would pass
//! unseen, and sanitizers look at their callers, so there the slot leads straight to the real
//! function. Where the probe is only a layer, or the program has its own `malloc`, nothing calls these.

use super::libraries::{global_symbol, is_ours, next_symbol};
use super::{PAGE_SIZE, is_readable, other_allocators};
use crate::runtime::heap;
use crate::runtime::heap::table::{self, Block};
use clwhy_model::Release;
use std::arch::naked_asm;
use std::ffi::CStr;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release as Publish};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

/// Fits every function here: none has more than three parameters, and each ignores those that it
/// does not have. The last is where the caller's return address lies.
type Function = unsafe extern "C" fn(u64, u64, u64, *const u64) -> u64;

struct Export {
    name: &'static CStr,
    slot: &'static AtomicPtr<()>,
    real: &'static AtomicUsize,
    wrapper: Function,
    /// Without the short cuts, which read glibc's headers.
    follow: Function,
}

/// Declares the wrappers. Within one, `$real` calls the function that it stands in for. A call for
/// which `unless` holds goes straight there, and so needs no frame.
macro_rules! wrappers {
    ($($name:ident $text:literal |$real:ident, $a:pat, $b:pat, $c:pat, $slot:ident| $(unless ($is_plain:expr))? $body:block)*) => {
        $(mod $name {
            use super::*;

            pub static SLOT: AtomicPtr<()> = AtomicPtr::new(first_call as *mut ());
            pub static REAL: AtomicUsize = AtomicUsize::new(0);

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                naked_asm!("mov rcx, rsp", "jmp qword ptr [rip + {}]", sym SLOT)
            }

            unsafe extern "C" fn first_call(a: u64, b: u64, c: u64, slot: *const u64) -> u64 {
                // SAFETY: once bound, the slot holds a function that takes the caller's arguments.
                unsafe { bind().map_or(0, |()| function(SLOT.load(Acquire) as usize)(a, b, c, slot)) }
            }

            #[allow(unused_variables)]
            pub unsafe extern "C" fn wrapper(a: u64, b: u64, c: u64, $slot: *const u64) -> u64 {
                let ($a, $b, $c) = (a, b, c);
                $(if $is_plain {
                    // SAFETY: `bind` found the real function, and these are the caller's arguments.
                    return unsafe { function(REAL.load(Relaxed))(a, b, c, $slot) };
                })?
                follow(a, b, c, $slot)
            }

            #[inline(never)]
            pub extern "C" fn follow(a: u64, b: u64, c: u64, $slot: *const u64) -> u64 {
                // SAFETY: `bind` found the real function, and these are the caller's arguments.
                let $real = || unsafe { function(REAL.load(Relaxed))(a, b, c, $slot) };
                let ($a, $b, $c) = (a, b, c);
                $body
            }
        })*

        static EXPORTS: &[Export] = &[$(Export {
            name: $text,
            slot: &$name::SLOT,
            real: &$name::REAL,
            wrapper: $name::wrapper,
            follow: $name::follow,
        }),*];
    };
}

wrappers! {
    malloc c"malloc" |real, size, _, _, slot| unless (is_drivers_own(size, slot)) {
        allocated(real(), size, slot)
    }
    calloc c"calloc" |real, count, size, _, slot| unless (is_drivers_own(count.wrapping_mul(size), slot)) {
        allocated(real(), count.wrapping_mul(size), slot)
    }
    aligned_alloc c"aligned_alloc" |real, _, size, _, slot| { allocated(real(), size, slot) }
    memalign c"memalign" |real, _, size, _, slot| { allocated(real(), size, slot) }
    valloc c"valloc" |real, size, _, _, slot| { allocated(real(), size, slot) }
    posix_memalign c"posix_memalign" |real, result, _, size, slot| unless (is_drivers_own(size, slot)) {
        let error = real();
        if error as i32 == 0 {
            // SAFETY: the allocator has just written the block's address there.
            allocated(unsafe { *(result as *const u64) }, size, slot);
        }
        error
    }
    free c"free" |real, start, _, _, slot| unless (start == 0 || is_tiny(start) && table::remove_tiny(start)) {
        released(start, Release::Free, slot);
        real()
    }
    realloc c"realloc" |real, start, size, _, slot| {
        let old = released(start, Release::Realloc, slot);
        let new = allocated(real(), size, slot);
        if let Some(old) = old.filter(|_| new == 0 && size != 0) {
            table::insert(old);
        }
        new
    }
    // A program that asks may use all that it is told.
    malloc_usable_size c"malloc_usable_size" |real, start, _, _, slot| {
        let size = real();
        if let Some(mut block) = table::remove(start) {
            block.size = size;
            table::insert(block);
        }
        size
    }
    munmap c"munmap" |real, start, size, _, slot| {
        if SEES_THE_HEAP.load(Relaxed) && start.is_multiple_of(PAGE_SIZE) && !is_allocators_own(slot) {
            heap::releasing(start..start.saturating_add(size), Release::Munmap, slot as u64);
        }
        real()
    }
}

static SEES_THE_HEAP: AtomicBool = AtomicBool::new(false);
/// The code of jemalloc or tcmalloc, if blocks are followed over one of them.
static OTHER: OnceLock<Range<u64>> = OnceLock::new();

/// It may hold its locks while it unmaps.
#[allow(clippy::not_unsafe_ptr_arg_deref)]
fn is_allocators_own(slot: *const u64) -> bool {
    // SAFETY: the slot holds the return address of the call in progress.
    OTHER.get().is_some_and(|it| it.contains(&unsafe { *slot }))
}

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

// The wrappers get `slot` from an export, which passes its own stack pointer.
#[allow(clippy::not_unsafe_ptr_arg_deref)]
#[inline(always)]
pub(super) fn allocated(start: u64, size: u64, slot: *const u64) -> u64 {
    // SAFETY: the slot holds the return address of the call in progress.
    let return_address = unsafe { *slot };
    match table::insert_at_once(start, size, return_address) {
        Some(()) => start,
        None => enter_with_care(start, size, return_address),
    }
}

#[inline(never)]
extern "C" fn enter_with_care(start: u64, size: u64, return_address: u64) -> u64 {
    table::insert(Block::new(start, size, return_address));
    start
}

/// A driver allocates small blocks at each call, and lends none of them to the program.
#[allow(clippy::not_unsafe_ptr_arg_deref)]
#[inline(always)]
fn is_drivers_own(size: u64, slot: *const u64) -> bool {
    // SAFETY: the slot holds the return address of the call in progress.
    size < table::TINY_LIMIT && heap::is_first_drivers(unsafe { *slot })
}

/// By glibc's header, which counts no less than was asked for.
#[inline(always)]
fn is_tiny(start: u64) -> bool {
    // SAFETY: `free` itself would read this word next.
    unsafe { (start.wrapping_sub(8) as *const u64).read_unaligned() < table::TINY_LIMIT }
}

#[inline(always)]
pub(super) fn released(start: u64, by: Release, slot: *const u64) -> Option<Block> {
    let block = table::remove(Some(start).filter(|start| *start != 0)?)?;
    if block.is_watched {
        heap::releasing(start..start + block.size, by, slot as u64);
    }
    Some(block)
}

fn module_base(address: usize) -> usize {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` takes any address, and fills the record in if it succeeds.
    unsafe {
        match libc::dladdr(address as *const _, info.as_mut_ptr()) {
            0 => 0,
            _ => (*info.as_ptr()).dli_fbase as usize,
        }
    }
}

/// A program with a `malloc` of its own would make its first call here at any time, even from
/// within `dlerror`, whose message a lookup frees.
pub(super) fn bind_early() {
    bind();
    let (malloc, free) = (malloc::REAL.load(Relaxed), free::REAL.load(Relaxed));
    let is_wrapped = malloc::SLOT.load(Relaxed) as usize != malloc;
    // A probe that is only a layer sees none of the blocks.
    let is_preloaded = || is_ours(global_symbol(c"munmap"));
    if !is_wrapped
        && let Some(allocator) = other_allocators::find(malloc)
        && let Some(code) = super::extent_of(malloc as u64).filter(|it| it.contains(&(free as u64)))
        && is_preloaded()
        && other_allocators::adopt(allocator)
    {
        OTHER.get_or_init(|| code);
        // From the last, so that `free` is followed before `malloc` is.
        for export in EXPORTS.iter().rev() {
            export.slot.store(export.follow as *mut (), Publish);
        }
    }
}

/// Runs at the first allocation or as the probe is loaded, which is before any second thread exists.
/// None for a call that the lookup makes itself: `dlsym` before glibc 2.34 calls `calloc`, and copes
/// with a failure.
#[cold]
fn bind() -> Option<()> {
    static BEGUN: AtomicBool = AtomicBool::new(false);
    (!BEGUN.swap(true, Relaxed)).then_some(())?;
    for export in EXPORTS {
        export.real.store(next_symbol(export.name), Relaxed);
    }
    let glibc = module_base(next_symbol(c"gnu_get_libc_version"));
    let is_glibcs = |real: &AtomicUsize| module_base(real.load(Relaxed)) == glibc;
    let wrapped = is_glibcs(&malloc::REAL) && is_glibcs(&free::REAL);
    for export in EXPORTS {
        let real = export.real.load(Relaxed) as *mut ();
        export.slot.store(
            if wrapped {
                export.wrapper as *mut ()
            } else {
                real
            },
            Publish,
        );
    }
    Some(())
}

/// Finds out whether the program's `malloc` and `free` both come through here, by trying them.
/// Their addresses do not tell: an executable that is not position-independent has its own for them.
pub fn try_the_allocator() {
    // SAFETY: these are the process's `malloc` and `free`, and the block is freed once.
    let sees = unsafe {
        let call = |name, argument| function(global_symbol(name))(argument, 0, 0, std::ptr::null());
        let start = call(c"malloc", 64);
        let ours = || {
            table::containing(start)
                .is_some_and(|block| block.start == start && is_ours(block.site() as usize))
        };
        let was_entered = ours();
        call(c"free", start);
        was_entered && !ours()
    };
    SEES_THE_HEAP.store(sees, Relaxed);
}

pub fn sees_the_heap() -> bool {
    SEES_THE_HEAP.load(Relaxed)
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
            _ => slack <= 2 * PAGE_SIZE + (1 << start.trailing_zeros()),
        })
    };
    // A library that was bound past another allocator could not free its blocks at all.
    OTHER.get().is_some() || agrees() == Some(true)
}
