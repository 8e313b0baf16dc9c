//! The environment variables under examination.

use crate::system::System;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The starts of the names that loaders, drivers and the dynamic linker read.
const RELEVANT: &[&str] = &[
    "OCL_",
    "OPENCL_",
    "POCL_",
    "RUSTICL_",
    "MESA_",
    "GALLIUM_",
    "CUDA_VISIBLE_",
    "CUDA_CACHE_",
    "NVIDIA_VISIBLE_",
    "NVIDIA_DRIVER_",
    "GPU_",
    "ROC_",
    "ROCR_",
    "HSA_",
    "HIP_VISIBLE_",
    "ZE_",
    "NEO",
    "CL_CONFIG_",
    "MALI_",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
];

#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub system: System,
    pub variables: BTreeMap<OsString, OsString>,
}

impl Environment {
    pub fn new(system: System, pairs: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        // On Windows, `Path` is `PATH`.
        let spelt = |(name, value): (OsString, _)| match system {
            System::Linux => (name, value),
            System::Windows => (name.to_ascii_uppercase(), value),
        };
        let variables = pairs.into_iter().map(spelt).collect();
        Self { system, variables }
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables
            .get(OsStr::new(name))
            .map(OsString::as_os_str)
    }

    pub fn filled(&self, name: &str) -> Option<&OsStr> {
        self.get(name).filter(|value| !value.is_empty())
    }

    /// The items of a list of paths, without the empty ones.
    pub fn list(&self, name: &str) -> Vec<PathBuf> {
        let items = std::env::split_paths(self.get(name).unwrap_or_default());
        items.filter(|item| !item.as_os_str().is_empty()).collect()
    }

    /// Whether `LD_LIBRARY_PATH` has this folder.
    pub fn searches(&self, folder: &Path) -> bool {
        self.list("LD_LIBRARY_PATH").iter().any(|it| it == folder)
    }

    /// `NAME=value`, for a message.
    pub fn spell(&self, name: &str) -> String {
        match self.filled(name) {
            Some(value) => format!("{name}={}", value.display()),
            None => format!("{name}=\"\""),
        }
    }

    pub fn names_starting<'a>(&'a self, starts: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let names = self.variables.keys().filter_map(|name| name.to_str());
        names.filter(|name| starts.iter().any(|start| name.starts_with(start)))
    }

    /// The names that bear on OpenCL.
    pub fn relevant(&self) -> impl Iterator<Item = &str> {
        self.names_starting(RELEVANT)
    }
}
