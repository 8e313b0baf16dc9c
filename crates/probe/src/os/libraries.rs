//! The dynamic linker: which loader a call is meant for, and where the modules lie.

use super::linking::Linked;
use crate::runtime::routes::{self, Origin};
use clwhy_api::CallId;
use clwhy_channel::Module;
use libc::{RTLD_DEFAULT, RTLD_LAZY, RTLD_NEXT, RTLD_NODELETE, RTLD_NOLOAD, c_char, c_int, c_void};
use std::ffi::{CStr, CString};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;

/// This runs before any constructor when a sanitizer starts, so it must not allocate.
fn real_dlsym() -> Dlsym {
    static REAL: AtomicUsize = AtomicUsize::new(0);
    if REAL.load(Relaxed) == 0 {
        // SAFETY: both names are C strings, and every glibc for x86-64 has this version.
        let found = unsafe { libc::dlvsym(RTLD_NEXT, c"dlsym".as_ptr(), c"GLIBC_2.2.5".as_ptr()) };
        REAL.store(found as usize, Relaxed);
    }
    // SAFETY: it is the address of `dlsym`.
    unsafe { std::mem::transmute::<usize, Dlsym>(REAL.load(Relaxed)) }
}

/// 0 if there is none. Leaves no error for the program's `dlerror` to find.
fn symbol(library: *mut c_void, name: &CStr) -> usize {
    // SAFETY: `library` is a handle of `dlopen` or one of the two pseudo-handles.
    unsafe {
        let found = real_dlsym()(library, name.as_ptr());
        libc::dlerror();
        found as usize
    }
}

pub fn global_symbol(name: &CStr) -> usize {
    symbol(RTLD_DEFAULT, name)
}

/// Safe to call from within `malloc`, for a name that exists.
pub fn next_symbol(name: &CStr) -> usize {
    // SAFETY: `name` is a C string.
    unsafe { real_dlsym()(RTLD_NEXT, name.as_ptr()) as usize }
}

/// The function that one of the probe's exports stands in for.
pub struct Next(&'static CStr, AtomicUsize);

impl Next {
    pub const fn new(name: &'static CStr) -> Self {
        Self(name, AtomicUsize::new(0))
    }

    /// Only the first call looks it up.
    pub fn address(&self) -> usize {
        if self.1.load(Relaxed) == 0 {
            self.1.store(next_symbol(self.0), Relaxed);
        }
        self.1.load(Relaxed)
    }
}

/// A weak import that only the probe defines is NULL without clwhy, and programs test for that.
/// `scope` is where the module looks after the global scope.
pub(super) fn unbind_weak_imports(module: &Linked, scope: *mut c_void) {
    let ours = module
        .addresses_taken()
        .filter(|it| is_ours(it.target() as usize) && it.is_weak());
    for import in ours {
        let call = import.name().to_str().ok().and_then(CallId::from_name);
        if call.is_some_and(|it| function(RTLD_NEXT, it) == 0 && function(scope, it) == 0) {
            import.bind(0);
        }
    }
}

/// A library that was opened is entered through `dlsym`, which is the first that the probe sees of it.
///
/// # Safety
/// `library` must be a handle of `dlopen`.
unsafe fn prepare_opened(library: *mut c_void) {
    static LATEST: AtomicU64 = AtomicU64::new(0);
    let key = library as u64 ^ modules_generation().rotate_right(16);
    if LATEST.swap(key, Relaxed) != key {
        // SAFETY: the caller vouches for it.
        unbind_weak_imports(unsafe { Linked::of(library) }, library);
    }
}

fn function(library: *mut c_void, call: CallId) -> usize {
    let found = CString::new(call.name()).map_or(0, |name| symbol(library, &name));
    if is_ours(found) { 0 } else { found }
}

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

/// Wheels give their copy a longer name, such as `libOpenCL-1a2b3c4d.so.1`.
fn is_loader(path: &str) -> bool {
    path.rsplit('/')
        .next()
        .is_some_and(|name| name.starts_with("libOpenCL"))
}

pub fn extent_of(address: u64) -> Option<std::ops::Range<u64>> {
    module_at(address).map(|module| module.addresses)
}

pub fn library_of(address: u64) -> Option<String> {
    module_at(address).map(|module| module.path)
}

/// What the `dlsym` stub is to do: return `found`, or jump to `real` if that is not 0.
#[repr(C)]
pub struct Interception {
    found: usize,
    real: usize,
}

/// # Safety
/// The first two arguments must be fit for `dlsym`.
pub unsafe extern "C" fn intercept_dlsym(
    library: *mut c_void,
    name: *const c_char,
    caller: u64,
) -> Interception {
    let pass_on = Interception {
        found: 0,
        real: real_dlsym() as usize,
    };
    if library != RTLD_NEXT && library != RTLD_DEFAULT {
        // SAFETY: it is none of the two pseudo-handles.
        let _ = std::panic::catch_unwind(|| unsafe { prepare_opened(library) });
    }
    // Sanitizers replace `strlen`, and look up the real one through here. So the first letters are
    // read one by one, and each only if the one before it was not the end.
    // SAFETY: `name` is a C string.
    let is_opencl = unsafe {
        *name as u8 == b'c'
            && *name.add(1) as u8 == b'l'
            && (*name.add(2) as u8).is_ascii_uppercase()
    };
    if library == RTLD_NEXT || !is_opencl {
        return pass_on;
    }
    // SAFETY: as above.
    let name = unsafe { CStr::from_ptr(name) };
    let substitute = || std::panic::catch_unwind(|| substitute(library, name, caller)).ok()?;
    match super::with_room(substitute) {
        Some(found) => Interception { found, real: 0 },
        None => pass_on,
    }
}

fn substitute(library: *mut c_void, name: &CStr, caller: u64) -> Option<usize> {
    let found = symbol(library, name);
    let call = CallId::from_name(name.to_str().ok()?);
    if is_ours(found) {
        // The program must not think that it has OpenCL only because this library is there.
        let is_missing =
            function(RTLD_NEXT, call?) == 0 && function(dependencies_of(caller)?, call?) == 0;
        // SAFETY: a C string; the lookup fails, and leaves the error that the program expects.
        return is_missing.then(|| unsafe { real_dlsym()(RTLD_NEXT, name.as_ptr()) } as usize);
    }
    // A loader looks up its drivers' functions in the same way.
    if !is_loader(&library_of(found as u64)?) || library_of(caller).is_some_and(|it| is_loader(&it))
    {
        return None;
    }
    let origin = Origin::Library(library as usize);
    let Some(call) = call else {
        return Some(crate::hooks::unfollowed::stand_in(name.to_bytes(), found));
    };
    let route = routes::find(origin, call, found)
        .or_else(|| routes::add(origin, |call| function(library, call)))?;
    Some(super::stub(route, call))
}

/// A handle for lookups in the module at `address` and in what it depends on.
fn dependencies_of(address: u64) -> Option<*mut c_void> {
    let module = module_at(address)?;
    Some(open(&module.path, 0).map_or(RTLD_NEXT, |handle| {
        // SAFETY: the module is loaded on the program's account, and so outlives this reference.
        unsafe { libc::dlclose(handle) };
        handle
    }))
}

/// Another reference to a library that is loaded already.
fn open(path: &str, flags: c_int) -> Option<*mut c_void> {
    let path = CString::new(path).ok()?;
    // SAFETY: with `RTLD_NOLOAD` this loads and runs nothing.
    unsafe {
        let handle = libc::dlopen(path.as_ptr(), RTLD_LAZY | RTLD_NOLOAD | flags);
        libc::dlerror();
        (!handle.is_null()).then_some(handle)
    }
}

/// The code of the modules that have called an exported function: start, end and route.
static CALLERS: [[AtomicU64; 3]; 64] = [const { [const { AtomicU64::new(0) }; 3] }; 64];

/// The call's route, if it names one or comes from the first module that made a call.
#[inline(always)]
pub fn first_route(caller: &super::Caller) -> Option<usize> {
    let [start, end, route] = &CALLERS[0];
    match caller.route() {
        routes::BY_CALLER => {
            let is_first = caller.return_address < end.load(Acquire)
                && caller.return_address >= start.load(Relaxed);
            is_first.then(|| route.load(Relaxed) as usize)
        }
        route => {
            std::hint::cold_path();
            Some(route)
        }
    }
}

/// The route to the loader that the caller's import would have been bound to without clwhy.
#[inline(always)]
pub fn route_for_caller(caller: u64, call: CallId) -> Option<usize> {
    for [start, end, route] in &CALLERS {
        let end = end.load(Acquire);
        if end == 0 {
            break;
        }
        if (start.load(Relaxed)..end).contains(&caller) {
            return Some(route.load(Relaxed) as usize);
        }
    }
    std::panic::catch_unwind(|| bind_caller(caller, call)).ok()?
}

#[cold]
fn bind_caller(caller: u64, call: CallId) -> Option<usize> {
    static CALLERS_USED: AtomicUsize = AtomicUsize::new(0);
    let own =
        dependencies_of(caller).filter(|handle| function(*handle, CallId::clGetPlatformIDs) != 0);
    // After a tail call, or from generated code, the caller says nothing: any loader will do.
    let any = || {
        open(
            &modules().into_iter().find(|it| is_loader(&it.path))?.path,
            0,
        )
    };
    let local = own.or_else(any).unwrap_or(RTLD_NEXT);
    let target = |call| match function(RTLD_NEXT, call) {
        0 => function(local, call),
        global => global,
    };
    // The program's imports are bound to this library now, and no longer keep the loader loaded.
    let anchor = Some(target(CallId::clGetPlatformIDs))
        .filter(|it| *it != 0)
        .unwrap_or_else(|| target(call));
    open(&library_of(anchor as u64)?, RTLD_NODELETE);
    let origin = Origin::Imports(anchor);
    let first = CallId::clGetPlatformIDs;
    let route =
        routes::find(origin, first, target(first)).or_else(|| routes::add(origin, target))?;

    let addresses = module_at(caller).map_or(caller..caller + 1, |module| module.addresses);
    if let Some([start, end, slot]) = CALLERS.get(CALLERS_USED.fetch_add(1, Relaxed)) {
        start.store(addresses.start, Relaxed);
        slot.store(route as u64, Relaxed);
        end.store(addresses.end, Release);
    }
    Some(route)
}

/// Shows each loaded module to `visit`, until it returns true.
fn each_module(mut visit: &mut dyn FnMut(&libc::dl_phdr_info) -> bool) {
    unsafe extern "C" fn step(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the linker passes a valid record, and the pointer that it was given below.
        unsafe { (*visit.cast::<&mut dyn FnMut(&libc::dl_phdr_info) -> bool>())(&*info).into() }
    }
    // SAFETY: `visit` outlives the iteration.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}

fn extent(info: &libc::dl_phdr_info) -> std::ops::Range<u64> {
    // SAFETY: the linker's record has this many program headers.
    let headers = unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
    let segments = || {
        headers
            .iter()
            .filter(|header| header.p_type == libc::PT_LOAD)
    };
    let start = segments().map(|it| it.p_vaddr).min().unwrap_or_default();
    let end = segments()
        .map(|it| it.p_vaddr + it.p_memsz)
        .max()
        .unwrap_or_default();
    info.dlpi_addr.wrapping_add(start)..info.dlpi_addr.wrapping_add(end)
}

fn describe(info: &libc::dl_phdr_info) -> Module {
    // SAFETY: the linker's record has a C string for a name, which is empty for the executable.
    let path = unsafe { CStr::from_ptr(info.dlpi_name) }
        .to_string_lossy()
        .into_owned();
    Module {
        path,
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
    for module in modules
        .iter_mut()
        .filter(|module| !module.path.starts_with('/'))
    {
        let path = if module.path.is_empty() {
            std::env::current_exe()
        } else {
            std::path::absolute(&module.path)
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
