//! Linux with glibc.

pub mod allocator;
mod children;
mod coroutines;
mod crash;
mod link_map;
pub mod loaders;
mod modules;
mod other_allocators;
mod own_heap;
#[cfg(target_arch = "aarch64")]
mod saved_return;
mod signal_actions;
mod signals;
mod symbols;
mod system;
pub(super) mod walk;
mod watchpoint;

pub use allocator::{allocator_agrees, may_lose_block, try_the_allocator};
pub use children::inherited_socket;
pub use crash::yield_to_crash;
pub use loaders::{imports_of, is_loader};
pub use modules::{extent_of, is_ours, library_of, modules, modules_generation};
pub use own_heap::OwnHeap;
pub use signal_actions::on_crash;
pub use signals::{SignalStack, spawn_without_signals};
pub use symbols::global_symbol;
pub use system::*;
pub use walk::called_exit;
pub use watchpoint::HardwareWatchpoint;

/// Makes the exports that report to this [`ProcessObserver`](super::ProcessObserver), and the
/// library's constructor and destructor.
macro_rules! interpose {
    ($observer:ty) => {
        $crate::os::allocator::export!(<$observer as $crate::os::ProcessObserver>::Heap);
        $crate::arch::detour! {
            #[unsafe(no_mangle)]
            fn dlsym => $crate::os::loaders::intercept_dlsym::<$observer>
        }

        extern "C" fn at_load() {
            $crate::os::allocator::bind_early::<<$observer as $crate::os::ProcessObserver>::Heap>(
                EXPORTS,
            );
            $crate::os::at_load();
        }

        /// Other libraries' destructors are still to come. A handler that is added now runs after them.
        extern "C" fn at_exit() {
            $crate::os::on_exit(|_| <$observer as $crate::os::ProcessObserver>::exiting());
        }

        #[used]
        #[unsafe(link_section = ".init_array")]
        static AT_LOAD: extern "C" fn() = at_load;

        #[used]
        #[unsafe(link_section = ".fini_array")]
        static AT_EXIT: extern "C" fn() = at_exit;
    };
}
pub(crate) use interpose;

/// Runs as the probe is loaded, in every process of a run.
pub fn at_load() {
    signal_actions::look_up_functions();
    let _ = super::keeping_errno(|| {
        std::panic::catch_unwind(|| {
            children::remember_run();
            link_map::LinkMap::all()
                .for_each(|it| loaders::unbind_weak_imports(it, libc::RTLD_NEXT));
        })
    });
}
