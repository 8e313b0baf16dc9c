//! What the system says of other processes.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::{
    Standstill, all, confirmed_crash, has_loaded, has_opencl, is_alive, is_gone, is_of_run,
    is_running, latest, name_of, parent_of, standstill,
};
