//! Intel's unified shared memory, where it differs from SVM.

use super::{buffers, features, svm};
use crate::Check;
use crate::rules::extensions::usm_allocation::{self, UsmAllocation};
use crate::rules::general::{invalid_constant, zero_size};
use clwhy_api::constants::USM_ALLOCATION_FLAGS;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Query};

pub fn allocate(check: &Check, properties: Address, size: u64, alignment: u32) -> Option<()> {
    check.ensure(zero_size::check("size", size))?;
    let flags = check
        .memory()
        .property(properties, CL_MEM_ALLOC_FLAGS_INTEL.into())
        .unwrap_or_default();
    check.ensure(usm_allocation::check(
        check.id,
        flags,
        alignment,
        check.refused_with(CL_INVALID_VALUE),
    ))?;
    if check.refused_with(CL_INVALID_PROPERTY) {
        check.ensure(invalid_constant::check_flags(
            "CL_MEM_ALLOC_FLAGS_INTEL",
            &USM_ALLOCATION_FLAGS,
            flags,
        ))?;
    }
    if check.refused_with(CL_INVALID_OPERATION) {
        offered(check)?;
    }
    // Another property can lift the limit.
    let is_plain = check
        .memory()
        .properties(properties)
        .all(|(key, _)| key == u64::from(CL_MEM_ALLOC_FLAGS_INTEL));
    (is_plain || check.refused()).then_some(())?;
    buffers::allocatable(check, size)
}

fn offered(check: &Check) -> Option<()> {
    let query = match check.id {
        CallId::clHostMemAllocINTEL => CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
        CallId::clDeviceMemAllocINTEL => CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
        _ => CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
    };
    let name = Query::find(query)?.name;
    features::ensure_of_any(check, |device| {
        match check.ask(device.handle).number(query) {
            Some(0) => Err(UsmAllocation::NotOffered(name.into())),
            _ => Ok(()),
        }
    })
}

/// The extension leaves open which ranges a hint may name.
pub fn hint(check: &Check, pointer: Address, size: u64) -> Option<()> {
    check.after_refusal()?;
    svm::access(check, "ptr", pointer, Some(size))
}
