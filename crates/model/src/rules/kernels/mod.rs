//! What `--check-kernels` finds inside a running kernel.

pub mod barrier_divergence;
pub mod guard_overwritten;
pub mod image_bounds;
pub mod image_function;
pub mod incident;
pub mod inner_array_index;
pub mod instrumented_kernel_differs;
pub mod misaligned_access;
pub mod null_access;
pub mod out_of_bounds;
pub mod overrun;
pub mod read_only_write;
pub mod report;
pub mod unchecked_kernel;
pub mod unused_dimension;
pub mod unwritten_output;
pub mod unwritten_value;
pub mod work_item_race;
