//! The call in progress, if it hands a stretch of a buffer or an SVM block to the host.

use super::launch::{self, is_in_order};
use crate::Check;
use crate::state::launching::{Download, TrackedMemory};
use crate::state::objects::Memory;
use clwhy_api::Call;
use clwhy_api::constants::CL_MAP_READ;

pub fn download(check: &Check) -> Option<Download> {
    let buffer = |handle, offset, size| {
        let object = check.get::<Memory>(handle)?.object;
        Some((launch::tracked_object(check, object)?, offset, size))
    };
    let block = |pointer, size| {
        launch::tracked_block(check, pointer).map(|it| (it.clone(), it.start, size))
    };
    let (memory, start, size): (TrackedMemory, u64, u64) = match check.call() {
        _ if check.found_error() => return None,
        Call::clEnqueueReadBuffer(it) => buffer(it.buffer, it.offset, it.size)?,
        Call::clEnqueueMapBuffer(it) if it.map_flags == CL_MAP_READ => {
            buffer(it.buffer, it.offset, it.size)?
        }
        Call::clEnqueueSVMMap(it) if it.flags == CL_MAP_READ => block(it.svm_ptr, it.size)?,
        Call::clEnqueueSVMMemcpy(it) if launch::tracked_block(check, it.dst_ptr).is_none() => {
            block(it.src_ptr, it.size)?
        }
        _ => return None,
    };
    let is_inside = |end: &u64| size > 0 && *end <= memory.size;
    let end = start.checked_add(size).filter(is_inside)?;
    Some(Download {
        site: check.full_site(),
        memory,
        bytes: start..end,
        in_order: is_in_order(check.queue()?.detail),
        waits: check.operands.waits.iter().map(|it| it.handle).collect(),
    })
}
