//! `clwhy run`, end to end: real programs on a real driver.

mod bindings;
mod ci;
mod conditions;
mod contents;
mod controls;
mod endings;
mod harness;
mod host_memory;
mod in_kernel;
mod kernel_file;
mod kernel_memory;
mod layer;
mod leaks;
mod loops;
mod memory;
mod messages;
mod oom;
mod order;
mod rehearsal;
mod rules;
mod scale;
mod sequences;
mod trace;
mod ways_in;
