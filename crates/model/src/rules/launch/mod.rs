//! Launches and their sizes.

pub mod argument_limit;
pub mod command_failed;
pub mod constant_memory;
pub mod exec_info;
pub mod global_size;
pub mod kernel_fault;
pub mod kernel_stack;
pub mod local_memory;
pub mod private_memory;
pub mod required_group_size;
pub mod uneven_groups;
pub mod wording;
pub mod work_dimensions;
pub mod work_group_size;
