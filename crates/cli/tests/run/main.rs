//! `clwhy run`, end to end: real programs on a real driver.

mod attempts;
mod bindings;
mod captures;
mod checkpoints;
mod checks_off;
mod children;
mod ci;
mod conditions;
mod contents;
mod controls;
mod crashes;
mod endings;
mod fast_paths;
#[path = "../harness/mod.rs"]
mod harness;
mod host_memory;
mod in_kernel;
mod kernel_file;
mod kernel_memory;
mod layer;
mod leaks;
mod loops;
mod manual;
mod memory;
mod messages;
mod oom;
mod order;
mod rehearsal;
mod rules;
mod scale;
mod schemas;
mod sequences;
mod trace;
mod unchanged;
mod vendors;
mod ways_in;
