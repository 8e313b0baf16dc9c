//! What is known of the program. Nothing here judges a call.
//!
//! A subject that keeps something for each object lies below [`objects`], which has a field for it.

pub mod backing;
pub mod block_kind;
pub mod call;
pub mod capacity;
pub mod census;
pub mod claims;
pub mod contents;
pub mod failures;
pub mod holdings;
pub mod host_memory;
pub mod kernel_facts;
pub mod launching;
pub mod objects;
pub mod order;
pub mod outline;
pub mod pending_commands;
pub mod polls;
pub mod races;
pub mod region;
pub mod setting;
pub mod signature;
