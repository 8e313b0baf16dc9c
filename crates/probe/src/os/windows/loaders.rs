//! Puts hooks before a loader's functions, as they are imported or looked up.

use super::modules::{export, extent_of, library_of, modules};
use super::walk::walk;
use crate::os::ProcessObserver;
use clwhy_api::CallId;
use std::ffi::CString;

pub use clwhy_sys::win32::is_loader;

/// What the program is to get in place of `address`, which it has asked for under this name.
pub(super) fn stand_in<O: ProcessObserver>(name: &str, address: usize) -> Option<usize> {
    if !matches!(name.as_bytes(), [b'c', b'l', b'A'..=b'Z', ..]) {
        return None;
    }
    library_of(address as u64).filter(|it| is_loader(it))?;
    let loader = extent_of(address as u64)?.start;
    let function = |call: CallId| export(loader, &CString::new(call.name()).ok()?);
    O::looked_up(loader as usize, name, address, &|call| {
        function(call).unwrap_or(0)
    })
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
