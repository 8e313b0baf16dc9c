//! What reading a kernel's source finds wrong with it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lint {
    pub kind: LintKind,
    pub message: String,
    pub spot: Spot,
    /// Other places that have a part in it, each with what it does.
    pub related: Vec<(Spot, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LintKind {
    /// With clang's name for it, such as `-Wparentheses`.
    Warning(String),
    Index,
    Unset,
    Barrier,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    /// An included file.
    pub file: Option<String>,
    pub line: u32,
    /// All of that line, and the bytes of it that are meant.
    pub text: String,
    pub marked: std::ops::Range<usize>,
}
