//! Runs the sampler's own tests. Its file is compiled in here, since the probe's hooks would take
//! over an executable that linked it.

#[path = "../src/stages/trace/sampler.rs"]
mod sampler;
