//! What spans calls. Each subject brings its state up to date with a command, and asks its rules.

pub mod accesses;
pub mod contents;
pub mod fork;
pub mod holdings;
pub mod host_memory;
pub mod races;
pub mod threads;
