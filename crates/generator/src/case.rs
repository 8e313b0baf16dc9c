//! What a seed gives.

use std::fmt;

/// What the device offers beyond OpenCL C 1.2. A seed's kernel depends on it.
#[derive(Clone, Debug, Default)]
pub struct Features {
    pub images: bool,
    /// The value of `-cl-std` that brings generic pointers.
    pub generic_standard: Option<String>,
}

/// A correct kernel, and its variant with one fault.
#[derive(Debug, PartialEq)]
pub struct Case {
    pub seed: u64,
    pub correct: Kernel,
    pub faulty: Kernel,
    pub fault: Fault,
    /// The lines that a finding may name. A race can have two.
    pub fault_lines: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Kernel {
    pub name: String,
    /// Ends with comments that tell the host program how to launch it.
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    BadRead(Space),
    BadWrite(Space),
    DivergentBarrier,
    RaceInGroup,
    RaceBetweenGroups,
    RaceWithAtomic,
}

impl Fault {
    /// The rule that must report it.
    pub fn rule(self) -> &'static str {
        match self {
            Self::BadRead(_) | Self::BadWrite(_) => "out-of-bounds",
            Self::DivergentBarrier => "barrier-divergence",
            _ => "work-item-race",
        }
    }

    pub fn is_race(self) -> bool {
        self.rule() == "work-item-race"
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Private => "private",
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BadRead(space) => write!(f, "bad {space} read"),
            Self::BadWrite(space) => write!(f, "bad {space} write"),
            Self::DivergentBarrier => f.write_str("divergent barrier"),
            Self::RaceInGroup => f.write_str("race in a group"),
            Self::RaceBetweenGroups => f.write_str("race between groups"),
            Self::RaceWithAtomic => f.write_str("race with an atomic"),
        }
    }
}
