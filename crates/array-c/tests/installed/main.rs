//! Programs that are built against the installed library, and the examples in both languages.

mod examples;
mod harness;
mod interface;
mod packaging;
