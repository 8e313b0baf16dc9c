//! What a kernel does with the memory behind a pointer or image argument, as its source shows.

use serde::{Deserialize, Serialize};

/// Exists only where every use of the argument could be followed, in code that the driver's
/// compiler must have seen too. So an access that is missing here never happens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// One of the places that read it.
    pub reads: Option<SourceAccess>,
    /// One of the places that write it.
    pub writes: Option<SourceAccess>,
    /// It is accessed, and only by atomic functions.
    pub only_atomics: bool,
    /// Whether the kernel asks for an id in each dimension. None if its work-items may differ otherwise.
    pub dimensions: Option<[bool; 3]>,
    /// What the launch, if one was given, surely reads before it can have written there, and goes
    /// on to use. These are samples, not all such reads.
    pub inputs: Vec<Input>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceAccess {
    /// In the source as the program passed it, from 1. None within an included file.
    pub line: Option<u32>,
    /// The text of that line.
    pub text: String,
    /// The launch that was given does make this access. Otherwise it only may.
    pub sure: bool,
    /// The work-items of that launch that were traced surely make no such access.
    pub avoided: bool,
    /// Some of the bytes that it touches in this way, counted from the argument's pointer.
    pub bytes: Vec<std::ops::Range<u64>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub access: SourceAccess,
    /// The value is only copied to local memory, where it may yet go unused.
    pub staged: bool,
    /// The global id of a work-item that makes it.
    pub item: [u64; 3],
    /// Offset from the argument's pointer, and size, if the launch alone decides them.
    pub bytes: Option<(u64, u64)>,
}
