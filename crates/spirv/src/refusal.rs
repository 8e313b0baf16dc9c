//! Why a kernel is not lifted.

use clwhy_launch::il::Flaw;
use thiserror::Error;

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Refusal {
    #[error("the module is malformed: {0}")]
    Malformed(String),
    #[error("it uses {0}")]
    Unsupported(String),
    #[error("it is too large for {0}")]
    TooLarge(&'static str),
    #[error("the module has no kernel of that name")]
    NoKernel,
}

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

pub fn malformed(what: impl ToString) -> Refusal {
    Refusal::Malformed(what.to_string())
}

pub fn unsupported(what: impl ToString) -> Refusal {
    Refusal::Unsupported(what.to_string())
}

impl From<Flaw> for Refusal {
    fn from(flaw: Flaw) -> Self {
        match flaw {
            Flaw::Foreign => malformed("it does not begin as SPIR-V does"),
            Flaw::BrokenAt(byte) => malformed(format!("it breaks off at byte {byte}")),
        }
    }
}
