//! `clwhy_options`.

use crate::error::{Failure, Report, Result};
use clwhy_array::Shortage;
use std::ffi::{c_int, c_uint, c_void};
use std::num::NonZero;

/// 0 stands for the default.
type Setting = Option<NonZero<usize>>;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Options {
    reclaim: Option<unsafe extern "C" fn(*const Report, *mut c_void) -> c_int>,
    user_data: *mut c_void,
    pub max_piece_len: Setting,
    pub halo: usize,
    pub local_size: Setting,
    pub window_len: Setting,
    pub lanes: Setting,
    staging: c_uint,
}

impl Options {
    /// # Safety
    /// `options` must be NULL or valid, and so must its function.
    pub unsafe fn read(options: *const Self) -> Self {
        // SAFETY: as the caller promises.
        unsafe { options.as_ref() }.copied().unwrap_or_default()
    }

    pub fn reclaim(self) -> impl FnMut(&Shortage) -> bool {
        move |shortage| {
            let report = Report::of_shortage(shortage);
            // SAFETY: it was vouched for when the options were read.
            self.reclaim
                .is_some_and(|free| unsafe { free(&report, self.user_data) } != 0)
        }
    }

    pub fn is_staged(&self) -> Result<Option<bool>> {
        match self.staging {
            0 => Ok(None),
            1 => Ok(Some(true)),
            2 => Ok(Some(false)),
            _ => Err(Failure::Parameter("staging", "is no clwhy_staging")),
        }
    }
}
