//! Where the loaded modules lie.

use clwhy_channel::Module;
use libc::{c_int, c_void, dl_phdr_info};
use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub fn is_ours(address: usize) -> bool {
    static OURS: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];
    if OURS[1].load(Acquire) == 0
        && let Some(ours) = module_at(is_ours as *const () as u64)
    {
        OURS[0].store(ours.addresses.start, Relaxed);
        OURS[1].store(ours.addresses.end, Release);
    }
    (OURS[0].load(Relaxed)..OURS[1].load(Relaxed)).contains(&(address as u64))
}

pub fn extent_of(address: u64) -> Option<Range<u64>> {
    module_at(address).map(|module| module.addresses)
}

pub fn library_of(address: u64) -> Option<String> {
    module_at(address).map(|module| module.path)
}

type Visit<'a> = &'a mut dyn FnMut(&dl_phdr_info) -> bool;

/// Shows each loaded module to `visit`, until it returns true.
fn each_module(mut visit: Visit) {
    unsafe extern "C" fn step(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the linker passes a valid record, and the pointer that it was given below.
        unsafe { (*visit.cast::<Visit>())(&*info).into() }
    }
    // SAFETY: `visit` outlives the iteration.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}

fn extent(info: &dl_phdr_info) -> Range<u64> {
    // SAFETY: the linker's record has this many program headers.
    let headers = unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
    let segments = headers.iter().filter(|it| it.p_type == libc::PT_LOAD);
    let start = segments.clone().map(|it| it.p_vaddr).min().unwrap_or(0);
    let ends = segments.map(|it| it.p_vaddr + it.p_memsz);
    let end = ends.max().unwrap_or(0);
    info.dlpi_addr.wrapping_add(start)..info.dlpi_addr.wrapping_add(end)
}

fn describe(info: &dl_phdr_info) -> Module {
    // SAFETY: the linker's record has a C string for a name, which is empty for the executable.
    let path = unsafe { CStr::from_ptr(info.dlpi_name) };
    Module {
        path: path.to_string_lossy().into_owned(),
        addresses: extent(info),
        bias: info.dlpi_addr,
    }
}

fn module_at(address: u64) -> Option<Module> {
    let mut found = None;
    each_module(&mut |info| {
        found = extent(info).contains(&address).then(|| describe(info));
        found.is_some()
    });
    found
}

/// With paths that hold in any working folder.
pub fn modules() -> Vec<Module> {
    let mut modules = Vec::new();
    each_module(&mut |info| {
        modules.push(describe(info));
        false
    });
    for module in modules.iter_mut().filter(|it| !it.path.starts_with('/')) {
        let path = match module.path.is_empty() {
            true => std::env::current_exe(),
            false => std::path::absolute(&module.path),
        };
        module.path = path.unwrap_or_default().to_string_lossy().into_owned();
    }
    modules
}

/// Changes whenever a module is loaded.
pub fn modules_generation() -> u64 {
    let mut loads = 0;
    each_module(&mut |info| {
        loads = info.dlpi_adds;
        true
    });
    loads
}
