//! Reads a crate's source, and lists where it departs from `docs/architecture.md`.

mod modules;

pub use modules::Crate;
