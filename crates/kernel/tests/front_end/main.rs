//! The front end, on real clang.

mod certainty;
mod common;
mod examinations;
mod footprints;
mod languages;
mod limits;
mod proofs;
mod rewriting;
mod signatures;
mod usage;
