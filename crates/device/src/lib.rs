//! Devices: what they state, and driving one from a child process.

pub mod driver;
pub mod kernel_file;
pub mod local;
pub mod profile;
pub mod resources;
