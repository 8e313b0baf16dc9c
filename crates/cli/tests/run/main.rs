//! `clwhy run`, end to end: real programs on a real driver.

mod harness;
mod rules;
