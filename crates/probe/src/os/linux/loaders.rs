//! Which OpenCL loader a program's import or lookup is meant for.

use super::link_map::LinkMap;
use super::modules::{is_ours, library_of, modules, modules_generation};
use super::symbols::{real_dlsym, symbol};
use crate::arch::Caller;
use crate::os::{ProcessObserver, with_room};
use clwhy_api::CallId;
use libc::{RTLD_DEFAULT, RTLD_LAZY, RTLD_NEXT, RTLD_NODELETE, RTLD_NOLOAD, c_char, c_int, c_void};
use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A weak import that only the probe defines is NULL without clwhy, and programs test for that.
/// `scope` is where the module looks after the global scope.
pub(super) fn unbind_weak_imports(module: &LinkMap, scope: *mut c_void) {
    let imports = module.addresses_taken();
    for import in imports.filter(|it| is_ours(it.target() as usize) && it.is_weak()) {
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
        unbind_weak_imports(unsafe { LinkMap::of(library) }, library);
    }
}

fn function(library: *mut c_void, call: CallId) -> usize {
    let found = CString::new(call.name()).map_or(0, |name| symbol(library, &name));
    if is_ours(found) { 0 } else { found }
}

/// Wheels give their copy a longer name, such as `libOpenCL-1a2b3c4d.so.1`.
pub fn is_loader(path: &str) -> bool {
    let name = path.rsplit('/').next();
    name.is_some_and(|name| name.starts_with("libOpenCL"))
}

/// Stands in for `dlsym`, and returns where its call goes on. The real one looks at its return
/// address, so every name that is not OpenCL's must reach it by a jump.
///
/// # Safety
/// The caller's arguments must be fit for `dlsym`.
pub unsafe extern "C" fn intercept_dlsym<O: ProcessObserver>(caller: &mut Caller) -> usize {
    let &[library, name] = caller.first_words();
    let (library, name) = (library as *mut c_void, name as *const c_char);
    let real = real_dlsym() as usize;
    if library != RTLD_NEXT && library != RTLD_DEFAULT {
        // SAFETY: it is none of the two pseudo-handles.
        let _ = std::panic::catch_unwind(|| unsafe { prepare_opened(library) });
    }
    // Sanitizers replace `strlen`, and look up the real one through here. So the first letters are
    // read one by one, and each only if the one before it was not the end.
    // SAFETY: `name` is a C string.
    let is_opencl = unsafe {
        let letter = |index| *name.cast::<u8>().add(index);
        letter(0) == b'c' && letter(1) == b'l' && letter(2).is_ascii_uppercase()
    };
    if library == RTLD_NEXT || !is_opencl {
        return real;
    }
    // SAFETY: as above.
    let name = unsafe { CStr::from_ptr(name) };
    let from = caller.return_address;
    let substitute = || std::panic::catch_unwind(|| substitute::<O>(library, name, from)).ok()?;
    with_room(substitute).map_or(real, |found| caller.answer_with(found as u64))
}

fn substitute<O: ProcessObserver>(library: *mut c_void, name: &CStr, caller: u64) -> Option<usize> {
    let found = symbol(library, name);
    let text = name.to_str().ok()?;
    if is_ours(found) {
        let call = CallId::from_name(text)?;
        // The program must not think that it has OpenCL only because this library is there.
        let is_missing =
            function(RTLD_NEXT, call) == 0 && function(dependencies_of(caller)?, call) == 0;
        // A lookup in `RTLD_NEXT` leaves no error before glibc 2.24.
        let glibc = is_missing.then(|| dependencies_of(real_dlsym() as usize as u64))??;
        // SAFETY: a C string; the lookup fails, and leaves the error that the program expects.
        return Some(unsafe { real_dlsym()(glibc, name.as_ptr()) } as usize);
    }
    // A loader looks up its drivers' functions in the same way.
    if !is_loader(&library_of(found as u64)?) || library_of(caller).is_some_and(|it| is_loader(&it))
    {
        return None;
    }
    let functions = |call| function(library, call);
    O::looked_up(library as usize, text, found, &functions)
}

/// A handle for lookups in the module at `address` and in what it depends on.
fn dependencies_of(address: u64) -> Option<*mut c_void> {
    Some(open(&library_of(address)?, 0).map_or(RTLD_NEXT, |handle| {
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

/// What the imports of the module at `caller` would have been bound to without clwhy: an address in
/// that loader, and a lookup of its functions that gives 0 for a missing one.
pub fn imports_of(caller: u64, call: CallId) -> Option<(usize, impl Fn(CallId) -> usize)> {
    let own =
        dependencies_of(caller).filter(|handle| function(*handle, CallId::clGetPlatformIDs) != 0);
    // After a tail call, or from generated code, the caller says nothing: any loader will do.
    let any = || {
        let loader = modules().into_iter().find(|it| is_loader(&it.path))?;
        open(&loader.path, 0)
    };
    let local = own.or_else(any).unwrap_or(RTLD_NEXT);
    let target = move |call| match function(RTLD_NEXT, call) {
        0 => function(local, call),
        global => global,
    };
    // The program's imports are bound to this library now, and no longer keep the loader loaded.
    let anchor = Some(target(CallId::clGetPlatformIDs))
        .filter(|it| *it != 0)
        .unwrap_or_else(|| target(call));
    open(&library_of(anchor as u64)?, RTLD_NODELETE);
    Some((anchor, target))
}
