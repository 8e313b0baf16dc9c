//! What this process may use.

mod linux;

pub use linux::{get, set};

#[derive(Clone, Copy)]
pub enum Limit {
    AddressSpace,
    CoreDump,
    FileSize,
    Stack,
}
