//! Programs, their builds and the names of their kernels.

pub mod bad_binary;
pub mod build_failed;
pub mod build_options;
pub mod decimal_comma;
pub mod kernel_name;
pub mod missing_feature;
pub mod program_not_built;
pub mod program_state;
pub mod source_text;
pub mod specialization;
pub mod spirv_module;
