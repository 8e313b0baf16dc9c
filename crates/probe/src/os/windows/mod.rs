//! Windows.
//!
//! No library can take another's place here by its exports. So the probe rewrites the imports of
//! each module as that is loaded: those of OpenCL, and the few of the system's in [`stand_ins`].

mod c_library;
mod children;
mod crash;
mod exceptions;
mod exit;
mod heap;
mod imports;
mod loaders;
mod modules;
mod stand_ins;
mod system;
pub(super) mod walk;
mod watchpoint;

pub use children::inherited_socket;
pub use crash::{SignalStack, on_crash, yield_to_crash};
pub use exceptions::is_readable;
pub use exit::{before_exit, called_exit, on_exit};
pub use heap::{allocator_agrees, may_lose_block, try_the_allocator};
pub use loaders::{imports_of, is_loader};
pub use modules::{extent_of, global_symbol, is_ours, library_of, modules, modules_generation};
/// The probe's own imports are left as they are, so its blocks pass no stand-in.
pub use std::alloc::System as OwnHeap;
pub use system::*;
pub use watchpoint::HardwareWatchpoint;

use super::ProcessObserver;
use windows_sys::Win32::System::SystemServices::{DLL_PROCESS_ATTACH, DLL_THREAD_DETACH};

/// Makes the library's entry point, whose stand-ins report to this [`ProcessObserver`].
macro_rules! interpose {
    ($observer:ty) => {
        #[unsafe(no_mangle)]
        extern "system" fn DllMain(_module: usize, reason: u32, _reserved: usize) -> i32 {
            $crate::os::notify::<$observer>(reason);
            1
        }
    };
}
pub(crate) use interpose;

pub fn notify<O: ProcessObserver>(reason: u32) {
    let _ = std::panic::catch_unwind(|| match reason {
        DLL_PROCESS_ATTACH => at_load::<O>(),
        DLL_THREAD_DETACH => system::end_thread(),
        _ => {}
    });
}

/// Runs as the probe is loaded, in every process of a run.
fn at_load<O: ProcessObserver>() {
    modules::follow(stand_ins::bind::<O>);
    children::remember_run();
    if loaders::was_used_before() {
        O::missed_calls(true);
    }
}
