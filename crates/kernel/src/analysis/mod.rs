//! What clang can tell of a program's kernels.
//!
//! Clang preprocesses the source as the driver would. The result is cut into file-scope
//! declarations, and function bodies are dropped unread, so they cost little and their errors do
//! no harm. Where a parameter's type is not plain from its spelling, clang measures it, given only
//! the declarations that it rests on. Last, the conditionals that shaped each kernel are traced to
//! the macros that they test, to learn whether a vendor's compiler could have gone another way.
//!
//! The bodies are compiled only when it is asked what a kernel does with an argument ([`usage`]),
//! how much memory its variables take ([`footprint`]), or which features it uses ([`need`]).

pub mod fingerprint;
pub mod footprint;
pub mod included;
mod ir;
mod measure;
pub mod need;
pub mod pointees;
pub mod signatures;
pub mod usage;

/// Source that was joined without line ends is one very long line.
const LONGEST_QUOTE: usize = 200;

fn quote(line: Option<&str>) -> String {
    let line = line.filter(|line| line.len() <= LONGEST_QUOTE);
    line.unwrap_or_default().trim_end().to_owned()
}
