//! The front end, on real clang.

mod certainty;
mod common;
mod footprints;
mod limits;
mod proofs;
mod rewriting;
mod signatures;
mod usage;
