//! Where the loaded modules lie. The system tells of each change while it holds its loader's lock,
//! after a module's imports are bound and before its constructors run.

use clwhy_channel::Module;
use clwhy_model::lock;
use clwhy_sys::win32::{module_name, processes};
use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use windows_sys::Win32::Foundation::UNICODE_STRING;
use windows_sys::Win32::System::LibraryLoader::*;

/// Replaced as a whole, so that nothing is allocated under the lock, which a crash may need.
static ALL: Mutex<Option<Arc<[Module]>>> = Mutex::new(None);
static GENERATION: AtomicU64 = AtomicU64::new(0);
static OURS: OnceLock<Range<u64>> = OnceLock::new();

fn find<R>(answer: impl FnMut(&Module) -> Option<R>) -> Option<R> {
    let all = lock(&ALL).clone();
    all?.iter().find_map(answer)
}

fn replace_all(modules: Vec<Module>) {
    let modules = Arc::from(modules);
    let _old = lock(&ALL).replace(modules);
    GENERATION.fetch_add(1, Relaxed);
}

fn describe(addresses: Range<u64>, path: String) -> Module {
    Module {
        path: path.strip_prefix(r"\\?\").map_or(path.clone(), Into::into),
        bias: addresses.start,
        addresses,
    }
}

/// `LDR_DLL_NOTIFICATION_DATA`
#[repr(C)]
struct News {
    flags: u32,
    path: &'static UNICODE_STRING,
    name: &'static UNICODE_STRING,
    start: u64,
    size: u32,
}

#[allow(improper_ctypes_definitions)]
extern "system" fn hear(reason: u32, news: &News, visit: fn(&Module)) {
    const LOADED: u32 = 1;
    let update = || {
        let mut others = modules();
        others.retain(|it| it.bias != news.start);
        // SAFETY: the string has that many bytes.
        let path = unsafe {
            std::slice::from_raw_parts(news.path.Buffer, usize::from(news.path.Length) / 2)
        };
        let addresses = news.start..news.start + u64::from(news.size);
        let new = (reason == LOADED).then(|| describe(addresses, String::from_utf16_lossy(path)));
        others.extend(new.clone());
        replace_all(others);
        new.inspect(visit);
    };
    let _ =
        crate::os::keeping_errno(|| std::panic::catch_unwind(std::panic::AssertUnwindSafe(update)));
}

/// From the probe's entry point. Shows `visit` each module, now and as it comes.
#[allow(improper_ctypes_definitions)]
pub(super) fn follow(visit: fn(&Module)) {
    type Hear = extern "system" fn(u32, &News, fn(&Module));
    type Register = unsafe extern "system" fn(u32, Hear, fn(&Module), &mut usize) -> i32;
    let loaded = processes::own_modules().into_iter();
    replace_all(
        loaded
            .map(|(at, path)| describe(at, path.to_string_lossy().into()))
            .collect(),
    );
    let here = follow as *const () as u64;
    OURS.get_or_init(|| extent_of(here).unwrap_or_default());
    // SAFETY: the function has this type, and the probe is pinned before anything leads into it.
    unsafe {
        let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        GetModuleHandleExW(flags, here as _, &mut std::ptr::null_mut());
        if let Some(register) = function_of("ntdll.dll", c"LdrRegisterDllNotification") {
            std::mem::transmute::<usize, Register>(register)(0, hear, visit, &mut 0);
        }
    }
    modules().iter().for_each(visit);
}

pub fn is_ours(address: usize) -> bool {
    OURS.get().is_some_and(|it| it.contains(&(address as u64)))
}

pub fn extent_of(address: u64) -> Option<Range<u64>> {
    find(|it| {
        it.addresses
            .contains(&address)
            .then(|| it.addresses.clone())
    })
}

pub fn library_of(address: u64) -> Option<String> {
    find(|it| it.addresses.contains(&address).then(|| it.path.clone()))
}

/// The executable comes first.
pub fn modules() -> Vec<Module> {
    let all = lock(&ALL).clone();
    all.map_or(Vec::new(), |it| it.to_vec())
}

/// Changes whenever a module is loaded.
pub fn modules_generation() -> u64 {
    GENERATION.load(Relaxed)
}

/// `module` is where it is loaded.
pub(super) fn export(module: u64, name: &CStr) -> Option<usize> {
    // SAFETY: the name is a C string, and the system refuses an address that is no module's.
    unsafe { GetProcAddress(module as _, name.as_ptr().cast()) }.map(|it| it as usize)
}

/// Of a library that is loaded already, and has this name in lower case.
pub(super) fn function_of(library: &str, name: &CStr) -> Option<usize> {
    export(
        find(|it| (module_name(&it.path) == library).then_some(it.bias))?,
        name,
    )
}

/// In whichever module exports it. 0 if none does.
pub fn global_symbol(name: &CStr) -> usize {
    find(|it| export(it.bias, name)).unwrap_or(0)
}
