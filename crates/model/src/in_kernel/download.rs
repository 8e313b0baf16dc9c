//! The call in progress, if it hands a stretch of a buffer or an SVM block to the host.

use super::Given;
use super::launch::is_in_order;
use crate::objects::Memory;
use crate::{Check, Site};
use clwhy_api::constants::CL_MAP_READ;
use clwhy_api::{Call, Handle};
use std::ops::Range;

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

impl Check<'_> {
    pub fn download(&self) -> Option<Download> {
        let buffer = |handle, offset, size| {
            Some((
                self.given_object(self.get::<Memory>(handle)?.object)?,
                offset,
                size,
            ))
        };
        let block = |pointer, size| {
            self.given_pointer(pointer)
                .map(|it| (it.start, it))
                .map(|(start, it)| (it, start, size))
        };
        let (memory, start, size): (Given, u64, u64) = match self.call() {
            _ if self.found_error() => return None,
            Call::clEnqueueReadBuffer(it) => buffer(it.buffer, it.offset, it.size)?,
            Call::clEnqueueMapBuffer(it) if it.map_flags == CL_MAP_READ => {
                buffer(it.buffer, it.offset, it.size)?
            }
            Call::clEnqueueSVMMap(it) if it.flags == CL_MAP_READ => block(it.svm_ptr, it.size)?,
            Call::clEnqueueSVMMemcpy(it) if self.given_pointer(it.dst_ptr).is_none() => {
                block(it.src_ptr, it.size)?
            }
            _ => return None,
        };
        let end = start
            .checked_add(size)
            .filter(|end| size > 0 && *end <= memory.size)?;
        Some(Download {
            site: self.full_site(),
            memory,
            bytes: start..end,
            in_order: is_in_order(self.queue()?.detail),
            waits: self.operands.waits.iter().map(|it| it.handle).collect(),
        })
    }
}
