//! The objects that were given the same host memory as one.

use super::Object;
use crate::state::races::PendingAccess;
use std::sync::{Mutex, Weak};

/// Of an object whose host memory is another's too.
pub struct Sharers {
    pub start: u64,
    pub state: Mutex<SharersState>,
}

#[derive(Default)]
pub struct SharersState {
    pub sharers: Vec<Weak<Object>>,
    /// Through those, since this one exists. Each has the host address of its object.
    pub writes: Vec<(PendingAccess, u64)>,
}
