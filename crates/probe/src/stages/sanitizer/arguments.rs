//! What the program has set on each kernel, to be set again on an instrumented kernel.

use crate::runtime::driver::{Driver, address};
use clwhy_api::CallId::{self, *};
use clwhy_api::{Status, Words};
use clwhy_model::in_kernel;
use clwhy_model::{Check, Site};

#[derive(Clone, Default)]
pub struct Arguments {
    /// With the call's site where that gave no value, and so there is no object to point to.
    settings: Vec<Option<(Option<Site>, Setting)>>,
    /// The latest value of each name of `clSetKernelExecInfo`.
    exec_info: Vec<(u64, Vec<u8>)>,
}

#[derive(Clone, Hash)]
pub enum Setting {
    Value(Vec<u8>),
    /// A size and no value: local memory, or a null pointer.
    Size(u64),
    /// With the call that takes it.
    Pointer(CallId, u64),
}

impl Setting {
    /// A handle or a `cl_ulong`.
    pub fn word(word: u64) -> Self {
        Self::Value(word.to_ne_bytes().into())
    }

    pub fn is_null(&self) -> bool {
        match self {
            Self::Value(bytes) => bytes.iter().all(|byte| *byte == 0),
            Self::Size(_) => true,
            Self::Pointer(_, pointer) => *pointer == 0,
        }
    }

    pub fn apply(&self, driver: &Driver, kernel: u64, index: usize) -> Result<(), Status> {
        let index = index as u64;
        match self {
            Self::Value(bytes) => {
                let arguments = [kernel, index, bytes.len() as u64, address(&bytes[..])];
                driver.run(clSetKernelArg, &arguments)
            }
            Self::Size(size) => driver.run(clSetKernelArg, &[kernel, index, *size, 0]),
            Self::Pointer(call, pointer) => driver.run(*call, &[kernel, index, *pointer]),
        }
    }
}

/// Past this, a size is a mistake that the driver has overlooked.
const LARGEST_VALUE: u64 = 1 << 24;

impl Arguments {
    /// For a call that the driver has accepted.
    pub fn note(&mut self, id: CallId, words: &Words, check: &Check) {
        let [_, index, size, value, ..] = *words;
        let index = index as u32;
        let bytes = || in_kernel::bytes_at(check, value, size.min(LARGEST_VALUE));
        let setting = match id {
            clSetKernelExecInfo => {
                self.exec_info.retain(|(name, _)| *name != u64::from(index));
                return self.exec_info.extend(bytes().map(|it| (index.into(), it)));
            }
            clSetKernelArg if value == 0 => Some(Setting::Size(size)),
            clSetKernelArg => bytes().map(Setting::Value),
            _ => Some(Setting::Pointer(id, words[2])),
        };
        let index = index as usize;
        if self.settings.len() <= index {
            self.settings.resize(index + 1, None);
        }
        let site = |it: &Setting| it.is_null().then(|| check.full_site());
        self.settings[index] = setting.map(|it| (site(&it), it));
    }

    pub fn get(&self, index: usize) -> Option<&Setting> {
        Some(&self.settings.get(index)?.as_ref()?.1)
    }

    pub fn sites(&self) -> Vec<Option<Site>> {
        self.settings.iter().map(|it| it.as_ref()?.0).collect()
    }

    pub fn apply_exec_info(&self, driver: &Driver, kernel: u64) -> Result<(), Status> {
        self.exec_info.iter().try_for_each(|(name, value)| {
            let arguments = [kernel, *name, value.len() as u64, address(&value[..])];
            driver.run(clSetKernelExecInfo, &arguments)
        })
    }
}
