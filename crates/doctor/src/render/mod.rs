//! An examination as text, for a terminal or for a forum.

mod chain;
mod markdown;
mod redaction;

pub use chain::{chain, verdict};
pub use markdown::markdown;
