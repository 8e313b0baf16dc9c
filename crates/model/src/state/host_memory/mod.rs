//! The program's own memory, and SVM, for as long as commands need it.

mod backings;
mod deliveries;
mod pending;
mod svm;
mod transfer;
mod transfers;

pub use backings::backing_of;
pub use deliveries::Delivery;
pub use pending::Pending;
pub use svm::{Blocks, FreedBlock, Users};
pub use transfer::Transfer;
pub use transfers::MOST_LOOKS;

use super::objects::{MemoryAccess, Object, Target};
use super::region::Allowance;
use backings::Backings;
use deliveries::Deliveries;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use transfers::Transfers;

#[derive(Default)]
pub struct HostMemory {
    pub transfers: Transfers,
    pub deliveries: Deliveries,
    pub backings: Backings,
    pub svm: Blocks,
    pub allowance: Allowance,
    pub destructors_exist: AtomicBool,
}

impl HostMemory {
    /// Whether there is work to do even for a call that touches no host memory.
    #[inline]
    pub fn watches_each_call(&self) -> bool {
        self.deliveries.list.exist()
    }

    /// Whether any object or block has bytes that a kernel could need the host to keep.
    #[inline]
    pub fn concerns_kernels(&self) -> bool {
        self.backings.exist() || self.svm.exists()
    }

    #[inline]
    pub fn follows_launch(&self, accesses: &[MemoryAccess]) -> bool {
        let is_object = |it: &MemoryAccess| matches!(it.target, Target::Memory(_));
        self.concerns_kernels() || !accesses.iter().all(is_object)
    }

    /// Whether a destructor callback may have told the program that this object's commands are over.
    pub fn may_be_destroyed(&self, memory: &Object) -> bool {
        self.destructors_exist.load(Relaxed) && !memory.is_held()
    }
}
