//! Platforms and their devices, and the loader that lists them.

use super::functions::{CallFailure, EntryPoints, Info, handles};
use clwhy_api::constants::CL_DEVICE_TYPE_ALL;
use clwhy_api::status::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR};
use clwhy_api::{Functions, Handle, Question};
use clwhy_sys::library::{LOADER_NAME, Library};
use std::ffi::OsStr;
use std::path::Path;

/// Call this only within a job. The error is the dynamic linker's own message.
pub fn open_library(name: &OsStr, eagerly: bool) -> Result<Library, String> {
    // SAFETY: what its constructors do is confined to the job's process.
    unsafe { Library::open(name, eagerly) }
}

pub(super) fn platforms(functions: EntryPoints) -> Result<Vec<Handle>, CallFailure> {
    // SAFETY: the call has no arguments but the list.
    let list = unsafe { functions.clGetPlatformIDs() };
    handles(list, CL_PLATFORM_NOT_FOUND_KHR)
}

/// An OpenCL loader, as a program uses it.
pub struct Loader(pub Library);

impl Loader {
    /// Opens the loader at `path`, or else the one that a linked program would get.
    pub fn open(path: Option<&Path>) -> Result<Self, String> {
        open_library(path.map_or(LOADER_NAME.as_ref(), Path::as_os_str), false).map(Self)
    }

    /// Having none is no failure.
    pub fn platforms(self) -> Result<Vec<Platform>, CallFailure> {
        let functions = EntryPoints::Exported(self.0);
        let platform = |handle| Platform { functions, handle };
        Ok(platforms(functions)?.into_iter().map(platform).collect())
    }
}

#[derive(Clone, Copy)]
pub struct Platform {
    pub(super) functions: EntryPoints,
    pub(super) handle: Handle,
}

impl Platform {
    /// Having none is no failure.
    pub fn devices(self) -> Result<Vec<LiveDevice>, CallFailure> {
        let (platform, cl) = (self, self.functions);
        // SAFETY: the handle is live.
        let list = unsafe { cl.clGetDeviceIDs(self.handle, CL_DEVICE_TYPE_ALL) };
        let all = handles(list, CL_DEVICE_NOT_FOUND)?.into_iter();
        Ok(all.map(|handle| LiveDevice { platform, handle }).collect())
    }
}

impl Info for Platform {
    fn ask(&self, query: u32) -> Question<'_, EntryPoints> {
        // SAFETY: the handle is live.
        unsafe { self.functions.clGetPlatformInfo(self.handle, query) }
    }
}

#[derive(Clone, Copy)]
pub struct LiveDevice {
    pub platform: Platform,
    pub(super) handle: Handle,
}

impl Info for LiveDevice {
    fn ask(&self, query: u32) -> Question<'_, EntryPoints> {
        // SAFETY: the handle is live.
        unsafe { self.platform.functions.clGetDeviceInfo(self.handle, query) }
    }
}
