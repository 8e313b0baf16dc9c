//! A kernel's private, local and constant memory, against what its device has.
//!
//! A correct launch only compares cached figures. The source is read, by the clwhy process, when
//! there is something to report or the driver's figures cannot be trusted.

mod ahead;
pub(crate) mod build;
mod capacity;
pub(crate) mod launch;
pub(crate) mod wording;

pub use ahead::{Needs, Reported};
pub use build::failed_build;
pub use capacity::{Capacity, Keeper, Reservation};
pub use wording::{Occasion, Subject};

use crate::argument::signature::once;
use crate::objects::KernelFacts;
use crate::{Build, Host};
use clwhy_launch::footprint::{Footprint, Unread};

/// A driver's figure for local memory may exceed the kernel's by a few bytes of its own.
pub const ROUNDING: u64 = 16;

impl Build {
    /// The first call waits for the front end.
    fn footprints(&self, host: &dyn Host) -> Result<&[Footprint], Unread> {
        let read = once(&self.footprints, || host.footprints(self));
        read.as_deref().map_err(|unread| *unread)
    }
}

impl KernelFacts {
    /// What the source says, which is true where PoCL's private size is not. It may wait for clang.
    pub(crate) fn footprint(&self, host: &dyn Host) -> Result<Footprint, Unread> {
        let mut unread = Unread::NoSource;
        for build in self.builds.iter().filter_map(|build| build.upgrade()) {
            let all = build.footprints(host);
            match all.map(|all| all.iter().find(|it| it.kernel == *self.name)) {
                Ok(Some(footprint)) => return Ok(footprint.clone()),
                Ok(None) => unread = Unread::Unreadable,
                Err(reason) => unread = reason,
            }
        }
        Err(unread)
    }
}
