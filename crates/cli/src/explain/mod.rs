//! What `clwhy explain` knows, and how it answers.
//!
//! The knowledge of codes is in the text files beside this one; that of rules is in their pages.

mod answer;
#[cfg(test)]
mod coverage;
mod knowledge;
mod markdown;
mod question;
#[cfg(test)]
mod reference;
mod terminal;

pub use answer::Explanation;
pub use markdown::markdown;
pub use question::Question;
pub use terminal::render;

/// What the examples on rules' pages take for granted.
const EXAMPLES_ASSUME: &str = "Examples assume a `platform`, `device`, `context` and `queue`, a \
    `cl_int status`, a large `char host[]`, and a helper `build_kernel(source, name)` that returns \
    a `cl_kernel`.";
