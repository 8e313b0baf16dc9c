//! How a program coped at each site of a sweep. The field names are the JSON that users store.

use crate::Frame;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SweptSite {
    /// What `clwhy run --fail` takes.
    pub name: String,
    pub call: String,
    pub outcome: Outcome,
    #[serde(default)]
    pub stack: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Handled,
    Crashed,
    Hung,
    Leaked,
    Ignored,
    /// The rerun took another way.
    NotReached,
    /// The sweep was interrupted.
    NotTried,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Handled => "handled",
            Self::Crashed => "crashed",
            Self::Hung => "hung",
            Self::Leaked => "leaked",
            Self::Ignored => "ignored",
            Self::NotReached => "not reached",
            Self::NotTried => "not tried",
        }
    }
}
