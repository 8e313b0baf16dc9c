//! The private, local and constant memory that a kernel's source asks for.

use serde::{Deserialize, Serialize};

/// Only what an optimizing compiler keeps is listed, the largest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Footprint {
    pub kernel: String,
    /// None for a kernel in an included file.
    pub line: Option<u32>,
    /// What one work-item holds at once where it holds the most, with the functions that it calls.
    pub private: Vec<Variable>,
    pub local: Vec<Variable>,
    pub constant: Vec<Variable>,
    /// Index and name.
    pub local_parameters: Vec<(u32, String)>,
    pub constant_parameters: Vec<(u32, String)>,
    pub required_group: Option<[u64; 3]>,
    /// False where the driver's compiler may have seen other variables, or other sizes.
    pub certain: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Empty for a temporary of the compiler's.
    pub name: String,
    /// With its macros expanded: `float history[1400]`.
    pub declared: String,
    pub bytes: u64,
    /// None at file scope.
    pub function: Option<String>,
    pub place: Option<DeclaredAt>,
    /// Of a struct or a union, or an array of them: the largest member.
    pub member: Option<Member>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeclaredAt {
    /// None in the program's own source.
    pub header: Option<String>,
    pub line: u32,
    /// Empty if the line is too long to show.
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub declared: String,
    pub bytes: u64,
}

/// Why a kernel's variables are not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unread {
    NoSource,
    NoClang,
    /// The program runs without a clwhy process.
    NoFrontEnd,
    Unreadable,
}

pub fn total(variables: &[Variable]) -> u64 {
    let sizes = variables.iter().map(|it| it.bytes);
    sizes.fold(0, u64::saturating_add)
}
