//! What `clwhy kernel` finds by reading a kernel's source.

pub mod compiler_warning;
pub mod conditional_barrier;
pub mod constant_index;
pub mod unset_variable;
mod wording;
