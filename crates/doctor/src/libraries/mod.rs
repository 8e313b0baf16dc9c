//! Where the system looks for a library, and what a library's file holds.

mod elf;
mod file;
mod inspection;
mod pe;
mod search;

pub use file::{Defect, has_slash, real, start_of};
pub use inspection::{exports, inspect, own_architecture};
pub use search::SearchPath;
