//! A launch and a download, as the rules about the inside of kernels see them.

use super::kernel_facts::KernelFacts;
use super::objects::Image;
use crate::Site;
use crate::argument::Argument;
use clwhy_api::Handle;
use clwhy_launch::usage::Launch;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

pub struct Launching {
    pub site: Site,
    pub device: Handle,
    pub program: Handle,
    pub kernel: Arc<str>,
    pub in_order: bool,
    pub waits: Vec<Handle>,
    pub numbers: Launch,
    /// By argument. None for all that is not memory which the model knows.
    pub memory: Vec<Option<Given>>,
    /// An argument is unset or released, or the call has a fault of its own.
    pub is_faulty: bool,
    pub(crate) facts: Arc<KernelFacts>,
}

impl Launching {
    pub(crate) fn argument(&self, index: u32) -> Argument {
        self.facts.use_of(index).argument
    }
}

/// A memory object, or the SVM block that a pointer leads into.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Given {
    pub noun: String,
    pub born: Site,
    pub flags: u64,
    pub size: u64,
    /// How far into it the argument points.
    pub start: u64,
    pub image: Option<Image>,
    /// The whole buffer or block that holds its bytes: its handle or address, and its size.
    pub storage: (u64, u64),
    /// Where it begins in its storage.
    pub offset: u64,
    /// The bytes of its storage that the host has written. None if that may be all of them.
    pub written: Option<Vec<Range<u64>>>,
}

pub struct Download {
    pub site: Site,
    pub memory: Given,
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
