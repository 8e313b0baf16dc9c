//! What the targets share. `scripts/fuzz` runs them.

pub mod mutate;
pub mod show;
