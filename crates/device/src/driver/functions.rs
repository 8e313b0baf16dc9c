//! Where OpenCL's functions are found, and how a call to one fails.

use clwhy_api::{CallError, CallId, Functions, Handle, Question, Status};
use clwhy_sys::library::Library;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy)]
pub enum EntryPoints {
    Exported(Library),
    /// A driver's dispatch table, for using it without a loader.
    Table(*const usize),
    /// A function that is in no table, but is called as one there is.
    Only(usize),
}

impl Functions for EntryPoints {
    fn find(&self, call: CallId) -> Option<usize> {
        match *self {
            Self::Exported(library) => library.symbol(call.name()),
            Self::Table(table) => {
                // SAFETY: this module calls nothing newer than OpenCL 1.2, whose slots all tables have.
                let function = unsafe { *table.add(call.spec().dispatch_slot?) };
                (function != 0).then_some(function)
            }
            Self::Only(function) => Some(function),
        }
    }
}

/// A [`CallError`] that can cross to the parent, and name a function that is in no table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallFailure {
    pub call: String,
    pub status: Status,
    pub is_absent: bool,
}

impl From<CallError> for CallFailure {
    fn from(error: CallError) -> Self {
        Self {
            call: error.call.name().into(),
            status: error.status,
            is_absent: error.is_absent,
        }
    }
}

impl fmt::Display for CallFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_absent {
            true => write!(f, "{} is not implemented", self.call),
            false => write!(f, "{} answered {}", self.call, self.status),
        }
    }
}

impl std::error::Error for CallFailure {}

/// The answer of a `clGet*IDs` function. `none` is its status for an empty list.
pub fn handles(list: Question<EntryPoints>, none: Status) -> Result<Vec<Handle>, CallFailure> {
    match list.handles() {
        Err(error) if error.status == none => Ok(Vec::new()),
        answer => Ok(answer?),
    }
}

/// An object that answers the queries of [`clwhy_api::queries`].
pub trait Info {
    fn ask(&self, query: u32) -> Question<'_, EntryPoints>;

    /// The answer's bytes, as the driver gave them.
    fn info(&self, query: u32) -> Result<Vec<u8>, CallFailure> {
        Ok(self.ask(query).bytes()?)
    }

    fn text(&self, query: u32) -> Result<String, CallFailure> {
        Ok(self.ask(query).text()?.trim().into())
    }

    /// None if it is refused or is no number.
    fn number(&self, query: u32) -> Option<u64> {
        crate::profile::integer(&self.info(query).ok()?)
    }
}
