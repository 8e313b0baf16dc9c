//! Host memory that the sanitizer lends to the driver.

use crate::runtime::driver::{Driver, Own};
use clwhy_api::constants::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};

/// Memory that may be too large to get. Unlike a `Vec`, that is then no more than a None.
pub struct HostBlock(pub u64);

impl HostBlock {
    pub fn zeroed(size: u64) -> Option<Self> {
        // SAFETY: it only allocates.
        let start = unsafe { libc::calloc(1, size as usize) };
        (!start.is_null()).then(|| Self(start as u64))
    }

    pub fn aligned(size: u64, alignment: u64) -> Option<Self> {
        let mut start = std::ptr::null_mut();
        // SAFETY: it only allocates.
        let error = unsafe { libc::posix_memalign(&mut start, alignment as usize, size as usize) };
        (error == 0).then(|| Self(start as u64))
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        // SAFETY: the C library gave it, and nothing else frees it.
        unsafe { libc::free(self.0 as *mut _) };
    }
}

/// A buffer that is ready without a command, and so for any queue.
pub fn zeros(driver: &Driver, size: u64) -> Option<Own> {
    let zeros = HostBlock::zeroed(size)?;
    driver.buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, zeros.0)
}
