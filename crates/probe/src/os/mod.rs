//! All that is particular to Linux with glibc, and to x86-64.

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64")))]
compile_error!("clwhy runs on Linux with glibc, on x86-64");

mod allocator;
mod entry;
mod libraries;
mod pages;
mod passing;
mod system;
mod unwind;
mod watchpoint;

pub use allocator::{allocator_agrees, sees_the_heap, try_the_allocator};
pub use entry::{Caller, bar_the_short_way, forward, stop_in_debugger, stub, with_thread};
pub use libraries::{
    extent_of, first_route, global_symbol, is_ours, library_of, modules, modules_generation,
    route_for_caller,
};
pub use pages::{map_zeros, unmap};
pub use passing::unfollowed_stub;
pub use system::*;
pub use unwind::{called_exit, unwind};
pub use watchpoint::Watchpoint;
