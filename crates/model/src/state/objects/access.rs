//! What a command does to one piece of memory.

use super::kernel::Kernel;
use super::memory::Memory;
use super::svm::SvmBlock;
use super::{Object, Ref};
use crate::geometry::Extent;
use crate::state::region::Region;
use crate::state::setting::Setting;
use clwhy_api::Address;
use clwhy_api::constants::*;
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone)]
pub struct MemoryAccess {
    pub target: Target,
    pub extent: Extent,
    pub kind: AccessKind,
    /// The index of a kernel's argument.
    pub argument: Option<u32>,
}

#[derive(Clone)]
pub enum Target {
    /// A buffer, sub-buffer, image or pipe.
    Memory(Arc<Object>),
    /// The extent counts from the start of the block.
    Svm(SvmBlock),
    /// The extent counts from this address.
    Host(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// Only the kernel's source can tell. Also that of a native kernel, or of OpenGL.
    Unknown,
    /// Lends the bytes to the host, with these map flags.
    Map(u64),
    /// Ends the mapping that has this pointer.
    Unmap(Address),
}

impl AccessKind {
    pub fn maps_for_writing(self) -> bool {
        matches!(self, Self::Map(flags) if flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0)
    }
}

pub type Accesses = SmallVec<[MemoryAccess; 6]>;

impl MemoryAccess {
    #[inline(always)]
    pub fn of_argument(target: Target, index: u32) -> Self {
        Self {
            target,
            extent: Extent::Any,
            kind: AccessKind::Unknown,
            argument: Some(index),
        }
    }

    #[inline]
    pub fn memory(&self) -> Option<Ref<'_, Memory>> {
        match &self.target {
            Target::Memory(object) => object.typed(),
            _ => None,
        }
    }

    /// Of a launch's argument that leads into an SVM block: how far into it.
    pub fn svm_offset(&self, kernel: &Kernel) -> Option<u64> {
        match (&self.target, kernel.setting(self.argument?)?) {
            (Target::Svm(block), Setting::Svm(pointer)) => {
                Some(pointer.0.wrapping_sub(block.start.0))
            }
            _ => None,
        }
    }

    /// Whether it gives the host bytes to look at.
    pub fn hands_to_host(&self) -> bool {
        match self.kind {
            AccessKind::Map(flags) => flags & CL_MAP_READ != 0,
            AccessKind::Write => matches!(self.target, Target::Host(_)),
            _ => false,
        }
    }

    /// Its bytes, if they are the host's and are known.
    pub fn host_region(&self) -> Option<Region> {
        match (&self.target, self.extent) {
            (Target::Host(pointer), Extent::Bytes(span)) => {
                Region::bytes(pointer.offset(span.offset), span.size)
            }
            (Target::Host(pointer), Extent::Rect(rect)) => Region::new(*pointer, rect),
            _ => None,
        }
    }
}
