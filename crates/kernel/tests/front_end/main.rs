//! The front end, on real clang.

mod certainty;
mod common;
mod limits;
mod signatures;
mod usage;
