//! Which imports of a module lead to the probe from now on.

use super::{children, exceptions, exit, heap, imports, loaders, modules};
use crate::os::ProcessObserver;
use clwhy_channel::Module;
use clwhy_sys::win32::module_name;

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
                O::missed_calls();
            }
        } else if let Some(stand_in) = heap::stand_in::<O::Heap>(name, target, follows_blocks)
            .or_else(|| children::stand_in::<O>(name))
            .or_else(|| exit::stand_in::<O>(name, target))
            .or_else(|| exceptions::stand_in(name))
        {
            import.bind(stand_in);
        }
    }
}
