//! Sharing with OpenGL, command buffers, and Intel's unified shared memory.

pub mod command_buffer_setup;
pub mod command_buffer_state;
pub mod gl_sharing;
pub mod sync_point;
pub mod usm_allocation;
