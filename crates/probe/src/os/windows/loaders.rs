//! Puts hooks before a loader's functions, as they are imported or looked up.

use super::modules::{export, extent_of, library_of, modules};
use super::walk::walk;
use crate::os::{ProcessObserver, keeping_errno, with_room};
use clwhy_api::CallId;
use std::ffi::{CStr, CString, c_char};
use windows_sys::Win32::System::LibraryLoader::GetProcAddress;

pub use clwhy_sys::win32::is_loader;

/// What the program is to get in place of `address`, which it has asked for under this name.
pub(super) fn stand_in<O: ProcessObserver>(name: &str, address: usize) -> Option<usize> {
    match name.as_bytes() {
        b"GetProcAddress" => return Some(look_up::<O> as *const () as usize),
        [b'c', b'l', third, ..] if third.is_ascii_uppercase() => {}
        _ => return None,
    }
    library_of(address as u64).filter(|it| is_loader(it))?;
    let loader = extent_of(address as u64)?.start;
    let function = |call: CallId| export(loader, &CString::new(call.name()).ok()?);
    O::looked_up(loader as usize, name, address, &|call| {
        function(call).unwrap_or(0)
    })
}

unsafe extern "system" fn look_up<O: ProcessObserver>(module: usize, name: *const c_char) -> usize {
    /// A smaller number stands for a function's place in the module.
    const LOWEST_ADDRESS: usize = 1 << 16;
    // SAFETY: these are the caller's arguments.
    let found = unsafe { GetProcAddress(module as _, name.cast()) }.map_or(0, |it| it as usize);
    if found == 0 || (name as usize) < LOWEST_ADDRESS {
        return found;
    }
    // SAFETY: the system has just read this C string.
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap_or_default();
    if !name.starts_with("cl") {
        return found;
    }
    let substitute = || std::panic::catch_unwind(|| stand_in::<O>(name, found)).ok()?;
    keeping_errno(|| with_room(substitute)).unwrap_or(found)
}

/// As the probe is loaded: whether the constructor of a library has called OpenCL already, so that
/// the loader has opened its drivers. If it is that loader which opens the probe, nothing was missed.
pub(super) fn was_used_before() -> bool {
    let is_driver = |it: &clwhy_channel::Module| {
        !is_loader(&it.path) && export(it.bias, c"clGetExtensionFunctionAddress").is_some()
    };
    let mut is_layer = false;
    walk(&mut |step| {
        is_layer = library_of(step.frame.return_address).is_some_and(|it| is_loader(&it));
        !is_layer
    });
    !is_layer && modules().iter().any(is_driver)
}

/// None, since the probe exports no call here.
pub fn imports_of(_caller: u64, _: CallId) -> Option<(usize, impl Fn(CallId) -> usize)> {
    None::<(_, fn(_) -> _)>
}
