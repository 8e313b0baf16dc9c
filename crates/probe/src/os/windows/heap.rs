//! Follows the program's heap blocks.
//!
//! Every C library, linked in or not, takes its blocks one by one from the system's heap, and so
//! does Rust. So the table is kept at that level. The stand-ins for `malloc` only put the program's
//! line in the place of the C library's.

use super::c_library::{self, RealFunctions, stand_in_for};
use super::modules::function_of;
use crate::arch::{self, ReturnSlot};
use crate::os::HeapObserver;
use clwhy_api::call_function;
use clwhy_channel::Module;
use clwhy_model::Release;
use clwhy_sys::win32::module_name;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::SystemInformation::GetWindowsDirectoryW;

/// The process's and that of msvcrt. Any other may be destroyed with its blocks in it.
static HEAPS: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];
/// The stand-ins for `HeapAlloc` and `HeapFree`.
static OURS: OnceLock<[usize; 2]> = OnceLock::new();

#[inline(always)]
fn is_lasting(heap: u64) -> bool {
    HEAPS.iter().any(|it| it.load(Relaxed) == heap)
}

/// The system's own libraries free some of their blocks in ways that pass unseen.
pub(super) fn is_followed(module: &Module) -> bool {
    let mut folder = [0; 260];
    // SAFETY: the folder has that much room, and `_get_heap_handle` takes no arguments.
    let length = unsafe {
        let of_msvcrt = function_of("msvcrt.dll", c"_get_heap_handle");
        HEAPS[0].store(GetProcessHeap() as u64, Relaxed);
        HEAPS[1].store(of_msvcrt.map_or(0, |it| call_function(it, &[])), Relaxed);
        GetWindowsDirectoryW(folder.as_mut_ptr(), folder.len() as u32)
    };
    let folder = String::from_utf16_lossy(folder.get(..length as usize).unwrap_or_default()) + r"\";
    let is_systems = module
        .path
        .to_lowercase()
        .starts_with(&folder.to_lowercase());
    !is_systems || c_library::NAMES.contains(&&*module_name(&module.path))
}

extern "C" fn allocate<O: HeapObserver>(
    heap: u64,
    flags: u32,
    size: u64,
    _: u64,
    caller: ReturnSlot,
) -> u64 {
    // SAFETY: these are the caller's arguments.
    let start = unsafe { HeapAlloc(heap as _, flags, size as usize) } as u64;
    match is_lasting(heap) && !O::ignores(size, caller) {
        true => O::allocated(start, size, caller),
        false => start,
    }
}

extern "C" fn free<O: HeapObserver>(
    heap: u64,
    flags: u32,
    start: u64,
    _: u64,
    caller: ReturnSlot,
) -> i32 {
    O::releasing(start, Release::Free, caller);
    // SAFETY: these are the caller's arguments.
    unsafe { HeapFree(heap as _, flags, start as _) }
}

extern "C" fn resize<O: HeapObserver>(
    heap: u64,
    flags: u32,
    start: u64,
    size: u64,
    caller: ReturnSlot,
) -> u64 {
    // SAFETY: these are the caller's arguments.
    let real = || unsafe { HeapReAlloc(heap as _, flags, start as _, size as usize) } as u64;
    if flags & HEAP_REALLOC_IN_PLACE_ONLY != 0 {
        let new = real();
        if new != 0 {
            O::resized(start, Some(size));
        }
        return new;
    }
    match (O::releasing(start, Release::Realloc, caller), real()) {
        (Some(old), 0) => {
            O::restore(old);
            0
        }
        (Some(_), new) => O::allocated(new, size, caller),
        (None, new) => new,
    }
}

extern "C" fn unmap<O: HeapObserver>(
    start: u64,
    size: u64,
    how: u32,
    _: u64,
    caller: ReturnSlot,
) -> i32 {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: the answer has its place, and the rest are the caller's arguments.
    unsafe {
        VirtualQuery(start as _, &raw mut region, size_of_val(&region));
        if how == MEM_RELEASE && size == 0 && region.AllocationBase as u64 == start {
            O::unmapping(start..start + region.RegionSize as u64, caller);
        }
        VirtualFree(start as _, size as usize, how)
    }
}

/// Makes the stand-ins for a C library's function that returns a new block of `$size` bytes.
macro_rules! renaming {
    ($observer:ident, $target:expr, |$a:pat_param, $b:pat_param| $size:expr) => {{
        static REAL: RealFunctions = RealFunctions::new();
        extern "C-unwind" fn rename<O: HeapObserver, const INDEX: usize>(
            a: u64,
            b: u64,
            _: u64,
            _: u64,
            caller: ReturnSlot,
        ) -> u64 {
            // SAFETY: these are the caller's arguments.
            let (start, ($a, $b)) = (unsafe { call_function(REAL.get(INDEX), &[a, b]) }, (a, b));
            // A library for debugging gives out the inside of a larger block.
            match O::releasing(start, Release::Free, caller) {
                Some(_) => O::allocated(start, $size, caller),
                None => start,
            }
        }
        stand_in_for!($target, REAL, rename::<$observer: HeapObserver>)
    }};
}

/// Releases are seen in every module, and new blocks only where `follows_blocks`.
pub(super) fn stand_in<O: HeapObserver>(
    name: &str,
    target: usize,
    follows_blocks: bool,
) -> Option<usize> {
    macro_rules! stub {
        ($handler:ident) => {{
            #[unsafe(naked)]
            unsafe extern "C" fn stub<O: HeapObserver>() {
                arch::call_with_return_slot!(stub::<O>, $handler::<O>)
            }
            stub::<O> as *const () as usize
        }};
    }
    let [allocate, free] = *OURS.get_or_init(|| [stub!(allocate), stub!(free)]);
    match name {
        "HeapFree" => Some(free),
        "HeapReAlloc" => Some(stub!(resize)),
        _ if !follows_blocks => None,
        "HeapAlloc" => Some(allocate),
        "VirtualFree" => Some(stub!(unmap)),
        "malloc" => renaming!(O, target, |size, _| size),
        "calloc" => renaming!(O, target, |count, size| count.wrapping_mul(size)),
        "realloc" => renaming!(O, target, |_, size| size),
        _ => None,
    }
}

/// Two such blocks may have to share an entry of the table.
pub fn may_lose_block(size: u64) -> bool {
    size <= 16
}

/// Whether blocks reach the observer, found by trying.
pub fn try_the_allocator(is_known: impl Fn(u64) -> bool) -> bool {
    OURS.get().is_some_and(|&[allocate, free]| {
        let heap = HEAPS[0].load(Relaxed);
        // SAFETY: these stand in for `HeapAlloc` and `HeapFree`, and the block is freed once.
        let call = |function, last| unsafe { call_function(function, &[heap, 0, last]) };
        let start = call(allocate, 64);
        let was_known = is_known(start);
        call(free, start);
        was_known && !is_known(start)
    })
}

/// Whether the heap's own records show a block in use at `start` that was asked for with this size.
pub fn allocator_agrees(start: u64, size: u64) -> bool {
    let heaps = HEAPS
        .iter()
        .map(|it| it.load(Relaxed) as *mut std::ffi::c_void);
    // SAFETY: the heaps last, and only a block that is found valid is asked about.
    (heaps.filter(|it| !it.is_null())).any(|heap| unsafe {
        HeapValidate(heap, 0, start as _) != 0 && HeapSize(heap, 0, start as _) == size as usize
    })
}
