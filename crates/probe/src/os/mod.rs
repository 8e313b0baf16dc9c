//! All that is particular to Linux with glibc, and to x86-64.

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64")))]
compile_error!("clwhy runs on Linux with glibc, on x86-64");

mod actions;
mod allocator;
mod children;
mod crash;
mod entry;
pub mod global_allocator;
mod libraries;
mod linking;
mod other_allocators;
mod pages;
mod passing;
mod stack;
mod system;
mod unwind;
mod watchpoint;

pub use allocator::{allocator_agrees, may_lose_block, sees_the_heap, try_the_allocator};
pub use children::inherited_socket;
pub use crash::{SignalStack, on_crash, yield_to_crash};
pub use entry::{Caller, bar_the_short_way, forward, stop_in_debugger, stub, with_thread};
pub use libraries::{
    extent_of, first_route, global_symbol, is_ours, library_of, modules, modules_generation,
    route_for_caller,
};
pub use pages::{map_zeros, unmap};
pub use passing::unfollowed_stub;
pub use stack::with_room;
pub use system::*;
pub use unwind::{called_exit, has_left_every_hook, unwind};
pub use watchpoint::Watchpoint;

/// Runs as the probe is loaded, in every process of a run.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        allocator::bind_early();
        for function in [&actions::SIGACTION, &actions::SIGNAL, &actions::SYSV_SIGNAL] {
            function.address();
        }
        let _ = keeping_errno(|| {
            std::panic::catch_unwind(|| {
                children::remember_run();
                linking::Linked::all()
                    .for_each(|it| libraries::unbind_weak_imports(it, libc::RTLD_NEXT));
            })
        });
    }
    at_load
};
