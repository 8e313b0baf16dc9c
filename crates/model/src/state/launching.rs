//! A launch and a download, as the rules about the inside of kernels see them.

use super::kernel_facts::KernelFacts;
use super::objects::{DeviceCode, IlBuild};
use crate::Site;
use crate::argument::Argument;
use clwhy_api::Handle;
use clwhy_launch::{Launch, MemoryView};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// A launch, with what the model knows of the call that makes it.
#[derive(Clone)]
pub struct Launching {
    pub launch: Launch,
    pub site: Site,
    pub device: Handle,
    pub program: Handle,
    pub code: Option<DeviceCode>,
    pub il: Option<Arc<IlBuild>>,
    pub in_order: bool,
    pub waits: Vec<Handle>,
    /// By argument. None for all that is not memory which the model knows.
    pub memory: Vec<Option<TrackedMemory>>,
    /// By argument: the call that gave it a size of local memory, or NULL.
    pub set_at: Vec<Option<Site>>,
    /// An argument is unset or released, or the call has a fault of its own.
    pub is_faulty: bool,
    /// A function that is not followed has been called on the kernel, so `launch` may be wrong.
    pub changed_by: Option<Arc<str>>,
    pub(crate) facts: Arc<KernelFacts>,
}

impl Launching {
    /// One of these defines its kernel.
    pub fn builds(&self) -> &[u64] {
        &self.facts.build_ids
    }

    pub(crate) fn argument(&self, index: u32) -> Argument {
        self.facts.use_of(index).argument
    }
}

/// Memory, with its past.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackedMemory {
    pub noun: std::borrow::Cow<'static, str>,
    pub born: Site,
    pub view: MemoryView,
    /// The bytes of its storage that the host has written. None if that may be all of them.
    pub written: Option<Vec<Range<u64>>>,
}

impl std::ops::Deref for TrackedMemory {
    type Target = MemoryView;

    fn deref(&self) -> &MemoryView {
        &self.view
    }
}

/// A command that has written some storage, or may have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierWrite {
    pub site: Site,
    /// Of the storage.
    pub bytes: Range<u64>,
    /// Of a launch: its kernel, and its number among that kernel's, or 0 if it was not chosen.
    pub launch: Option<(Arc<str>, u64)>,
}

impl EarlierWrite {
    /// Whether the bytes have come from the host.
    pub fn is_upload(&self) -> bool {
        self.launch.is_none() && !self.site.call.name().starts_with("clEnqueueCopy")
    }
}

pub struct Download {
    pub site: Site,
    pub memory: TrackedMemory,
    /// Counted from the start of that memory.
    pub bytes: Range<u64>,
    pub in_order: bool,
    pub waits: Vec<Handle>,
}

impl Download {
    pub fn in_storage(&self) -> Range<u64> {
        self.memory.offset + self.bytes.start..self.memory.offset + self.bytes.end
    }
}
