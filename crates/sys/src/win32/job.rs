//! A process and all that it starts.

use super::{owned, succeeded};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null;
use windows_sys::Win32::System::JobObjects::*;

/// Its processes end when it is dropped, and so with clwhy.
#[derive(Debug)]
pub struct Job(OwnedHandle);

impl Job {
    /// `memory` bounds what each process may commit.
    pub fn around(process: &impl AsRawHandle, memory: Option<u64>) -> io::Result<Self> {
        // SAFETY: it takes no attributes and no name.
        let job = Self(unsafe { owned(CreateJobObjectW(null(), null())) }?);
        let bound = memory.map_or(0, |_| JOB_OBJECT_LIMIT_PROCESS_MEMORY);
        job.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | bound, memory)?;
        // SAFETY: both handles are open.
        succeeded(unsafe { AssignProcessToJobObject(job.raw(), process.as_raw_handle()) })?;
        Ok(job)
    }

    fn raw(&self) -> *mut std::ffi::c_void {
        self.0.as_raw_handle()
    }

    fn limit(&self, flags: u32, memory: Option<u64>) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // A program that asks to leave the job could not start its child otherwise.
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        limits.ProcessMemoryLimit = memory.unwrap_or(0) as usize;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits));
        let limits = (&raw const limits).cast();
        // SAFETY: the record is of that class and size.
        succeeded(unsafe { SetInformationJobObject(self.raw(), class, limits, size as u32) })
    }

    /// From now on its processes may outlive it.
    pub fn let_go(&self) -> io::Result<()> {
        self.limit(0, None)
    }

    pub fn end(&self, status: i32) -> io::Result<()> {
        // SAFETY: the handle is open.
        succeeded(unsafe { TerminateJobObject(self.raw(), status as u32) })
    }

    pub fn holds(&self, process: &impl AsRawHandle) -> bool {
        let mut is_in = 0;
        // SAFETY: both handles are open, and the answer has its place.
        unsafe { IsProcessInJob(process.as_raw_handle(), self.raw(), &raw mut is_in) };
        is_in != 0
    }
}
