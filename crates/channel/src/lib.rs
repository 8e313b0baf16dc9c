//! What passes between the probe, inside a program, and the clwhy process.
//!
//! Rare things are [`Message`]s on a socket. Frequent things are written to the [`SharedState`] in
//! shared memory, where they outlive a crash. Without a clwhy process the probe writes a
//! [`recording`].

mod connection;
pub mod controls;
pub mod crash;
mod draft;
pub mod kernels;
mod message;
pub mod names;
pub mod recording;
pub mod ring;
pub mod shared;
pub mod site_counts;
mod stack;
pub mod trace;
pub mod underway;
pub mod waiting;

pub use connection::{Client, Listener, Request};
pub use draft::{Draft, verdict_on};
pub use message::{Answer, Checkpoint, Compiler, Injection, Message, ProcessId, Reply, Settings};
pub use shared::{MappedState, SharedState};
pub use stack::{Module, PlacedStack, ScriptFrame, Stack};

/// The variable that tells the probe where the clwhy process listens.
pub const CHANNEL_VARIABLE: &str = "CLWHY_CHANNEL";
/// The variable that names the file for a recording.
pub const RECORD_VARIABLE: &str = "CLWHY_RECORD";
/// GCC's AddressSanitizer otherwise refuses to start after any preload.
pub const SANITIZER_OPTION: &str = "verify_asan_link_order=0";
