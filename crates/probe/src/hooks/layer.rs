//! The probe as a standard OpenCL layer.

use super::entry;
use crate::os;
use crate::runtime::routes::{self, RouteOrigin};
use clwhy_api::CallId;
use clwhy_api::status::{CL_INVALID_VALUE, CL_OUT_OF_HOST_MEMORY};
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CL_LAYER_API_VERSION: u32 = 0x4240;
const CL_LAYER_NAME: u32 = 0x4241;
const API_VERSION: u32 = 100;
/// The length of the dispatch table of OpenCL 3.1.
const SLOTS: usize = 150;

/// The table that each loader is given, by route. A loader fills its empty slots itself.
static TABLES: [[AtomicUsize; SLOTS]; routes::MOST_ROUTES] =
    [const { [const { AtomicUsize::new(0) }; SLOTS] }; routes::MOST_ROUTES];

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> i32 {
    let answer: &[u8] = match name {
        CL_LAYER_API_VERSION => &API_VERSION.to_ne_bytes(),
        CL_LAYER_NAME => b"clwhy\0",
        _ => return CL_INVALID_VALUE.0,
    };
    if !value.is_null() && room < answer.len() {
        return CL_INVALID_VALUE.0;
    }
    // SAFETY: each pointer is NULL or leads to room for its answer.
    unsafe {
        if !value.is_null() {
            value.cast::<u8>().copy_from(answer.as_ptr(), answer.len());
        }
        if let Some(size) = size.as_mut() {
            *size = answer.len();
        }
    }
    0
}

/// Each loader in the process calls this, with the functions that lie below its layer.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    length: u32,
    below: *const usize,
    our_length: *mut u32,
    ours: *mut *const AtomicUsize,
) -> i32 {
    if below.is_null() || our_length.is_null() || ours.is_null() {
        return CL_INVALID_VALUE.0;
    }
    // SAFETY: the loader's table has `length` entries.
    let below = unsafe { std::slice::from_raw_parts(below, SLOTS.min(length as usize)) };
    let function = |call: CallId| {
        let slot = call.spec().dispatch_slot;
        slot.and_then(|slot| below.get(slot).copied()).unwrap_or(0)
    };
    let origin = RouteOrigin::Layer(below.as_ptr() as usize);
    let first = CallId::clGetPlatformIDs;
    let Some(route) = routes::find_or_add(origin, first, function(first), function) else {
        return CL_OUT_OF_HOST_MEMORY.0;
    };
    for &call in CallId::ALL.iter().filter(|call| function(**call) != 0) {
        let slot = call.spec().dispatch_slot;
        if let Some(slot) = slot.and_then(|slot| TABLES[route].get(slot)) {
            slot.store(entry::stub(route, call), Relaxed);
        }
    }
    // A layer that is named after this one would lie above it, and must see each call.
    let is_alone =
        std::env::var_os("OPENCL_LAYERS").is_some_and(|it| std::env::split_paths(&it).count() == 1);
    let is_loader = os::library_of(function(first) as u64).is_some_and(|it| os::is_loader(&it));
    if let Some(loader) = os::extent_of(function(first) as u64).filter(|_| is_alone && is_loader) {
        routes::bypass_loader(route, loader);
    }
    // SAFETY: neither is NULL, and the loader gave them to be written.
    unsafe { (*our_length, *ours) = (below.len() as u32, TABLES[route].as_ptr()) };
    0
}

/// Newer releases of the Khronos loader call this instead.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    length: u32,
    below: *const usize,
    our_length: *mut u32,
    ours: *mut *const AtomicUsize,
    _properties: *const c_void,
) -> i32 {
    // SAFETY: the arguments are the loader's, passed on.
    unsafe { clInitLayer(length, below, our_length, ours) }
}
