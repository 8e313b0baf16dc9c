//! What the system says of other processes.

mod linux;

pub use linux::{
    Standstill, all, has_loaded, has_opencl, is_alive, is_gone, is_running, latest, name_of,
    parent_of, standstill, variable,
};
