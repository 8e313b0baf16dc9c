//! Buffers, transfers, maps and shared virtual memory.

pub mod aliased_memory;
pub mod allocation_too_large;
pub mod buffer_range;
pub mod copy_overlap;
pub mod fill_pattern;
pub mod host_access;
pub mod host_pointer;
pub mod limit_not_lifted;
pub mod long_fill;
pub mod map_overlap;
pub mod memory_flags;
pub mod pipe_settings;
pub mod rect_pitch;
pub mod rect_range;
pub mod sub_buffer_alignment;
pub mod svm_allocation;
pub mod svm_context;
pub mod svm_pointer;
pub mod svm_range;
pub mod unmap_pointer;
pub mod wrong_memory_type;
