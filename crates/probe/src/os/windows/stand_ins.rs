//! Which imports of a module lead to the probe from now on.

use super::{children, exceptions, exit, heap, imports, loaders, modules};
use crate::os::{ProcessObserver, keeping_errno, with_room};
use clwhy_channel::Module;
use clwhy_sys::win32::module_name;
use std::ffi::{CStr, c_char};
use windows_sys::Win32::System::LibraryLoader::GetProcAddress;

/// They are what the stand-ins call, and may hold the system's locks.
const CORE: [&str; 3] = ["ntdll.dll", "kernel32.dll", "kernelbase.dll"];

/// Once for each module, under the loader's lock.
pub fn bind<O: ProcessObserver>(module: &Module) {
    let name = module_name(&module.path);
    if CORE.contains(&&*name) || loaders::is_loader(&name) || modules::is_ours(module.bias as usize)
    {
        return;
    }
    let follows_blocks = heap::is_followed(module);
    // SAFETY: no module is unloaded while the lock is held.
    for import in unsafe { imports::of(module) } {
        let (name, target) = (import.name, import.target());
        if let Some(hook) = loaders::stand_in::<O>(name, target) {
            if !import.bind(hook) {
                O::missed_calls(false);
            }
        } else if let Some(stand_in) = of_system::<O>(name, target, follows_blocks) {
            import.bind(stand_in);
        }
    }
}

fn of_system<O: ProcessObserver>(name: &str, target: usize, follows_blocks: bool) -> Option<usize> {
    heap::stand_in::<O::Heap>(name, target, follows_blocks)
        .or_else(|| children::stand_in::<O>(name))
        .or_else(|| exit::stand_in::<O>(name, target))
        .or_else(|| exceptions::stand_in(name))
        .or((name == "GetProcAddress").then_some(look_up::<O> as *const () as usize))
}

/// .NET and Go reach even the system in this way, and so do imports that are bound late.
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
    let is_core =
        || modules::library_of(found as u64).is_some_and(|it| CORE.contains(&&*module_name(&it)));
    let substitute = || match name.starts_with(char::is_uppercase) {
        true => of_system::<O>(name, found, false).filter(|_| is_core()),
        false => with_room(|| loaders::stand_in::<O>(name, found)),
    };
    let substitute = keeping_errno(|| std::panic::catch_unwind(substitute));
    substitute.ok().flatten().unwrap_or(found)
}
