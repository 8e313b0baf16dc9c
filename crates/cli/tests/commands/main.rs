//! The commands that run no program of the user's, as a user runs them.

mod devices;
mod doctor;
mod explain;
#[allow(dead_code, reason = "the tests of `run` use the rest")]
#[path = "../harness/mod.rs"]
mod harness;
mod report;
