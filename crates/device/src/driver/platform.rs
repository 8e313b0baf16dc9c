//! Platforms, devices and what they say of themselves.

use super::Failure;
use super::calls::{self, Functions, Raw, call};
use clwhy_api::constants::CL_DEVICE_TYPE_ALL;
use clwhy_api::status::CL_DEVICE_NOT_FOUND;

/// An object that answers the queries of [`clwhy_api::queries`].
pub trait Info {
    /// The answer's bytes, as the driver gave them.
    fn info(&self, query: u32) -> Result<Vec<u8>, Failure>;

    fn text(&self, query: u32) -> Result<String, Failure> {
        self.info(query).map(|bytes| calls::text(&bytes))
    }

    /// An unsigned answer of four or eight bytes. None if it is refused or has another size.
    fn number(&self, query: u32) -> Option<u64> {
        let bytes = self.info(query).ok()?;
        let narrow = bytes[..].try_into().map(u32::from_ne_bytes).map(u64::from);
        narrow
            .or_else(|_| bytes[..].try_into().map(u64::from_ne_bytes))
            .ok()
    }
}

#[derive(Clone, Copy)]
pub struct Platform {
    pub(super) functions: Functions,
    pub(super) handle: Raw,
}

impl Platform {
    /// Having none is no failure.
    pub fn devices(self) -> Result<Vec<Device>, Failure> {
        // SAFETY: `handles` passes room for as many as it asks for.
        let handles = calls::handles(CL_DEVICE_NOT_FOUND, |room, list, count| unsafe {
            call!(self.functions, clGetDeviceIDs(self.handle => Raw, CL_DEVICE_TYPE_ALL => u64,
                room => u32, list => *mut Raw, count => *mut u32))
        })?;
        let device = |handle| Device {
            platform: self,
            handle,
        };
        Ok(handles.into_iter().map(device).collect())
    }
}

impl Info for Platform {
    fn info(&self, query: u32) -> Result<Vec<u8>, Failure> {
        // SAFETY: `answer` passes as much room as it states.
        calls::answer(|room, value, size| unsafe {
            call!(self.functions, clGetPlatformInfo(self.handle => Raw, query => u32,
                room => usize, value => Raw, size => *mut usize))
        })
    }
}

#[derive(Clone, Copy)]
pub struct Device {
    pub platform: Platform,
    pub(super) handle: Raw,
}

impl Info for Device {
    fn info(&self, query: u32) -> Result<Vec<u8>, Failure> {
        // SAFETY: `answer` passes as much room as it states.
        calls::answer(|room, value, size| unsafe {
            call!(self.platform.functions, clGetDeviceInfo(self.handle => Raw, query => u32,
                room => usize, value => Raw, size => *mut usize))
        })
    }
}
