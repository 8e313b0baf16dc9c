//! The terminal that clwhy writes to.

mod linux;

pub use linux::columns;
