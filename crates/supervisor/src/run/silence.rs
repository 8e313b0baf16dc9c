//! Why a run saw no OpenCL call, or none of a SYCL program's work.

use super::process::Process;
use clwhy_api::CallId;
use clwhy_model::Binding;
use clwhy_model::binding::Traits;
use clwhy_model::rules::process::no_calls::{self, NoCalls};
use clwhy_sys::preload::{self, Obstacle};
use clwhy_sys::signals::{self, Exit};
use std::ffi::OsStr;
use std::path::Path;

const SYCL_SYMBOLS: [&str; 3] = ["__sycl_register_lib", "_ZN4sycl", "_ZN7hipsycl"];
const OTHER_BACK_ENDS: [&str; 7] = [
    "/libze_intel_gpu.so",
    "/libur_adapter_cuda.so",
    "/libur_adapter_hip.so",
    "/libur_adapter_native_cpu.so",
    "/librt-backend-ze.so",
    "/librt-backend-cuda.so",
    "/librt-backend-hip.so",
];

/// What the processes that have called OpenCL tell of SYCL. Its runtime lists the devices of all
/// its back ends, whichever it then uses.
#[derive(Default)]
pub struct SyclUse {
    is_loaded: bool,
    has_other_back_end: bool,
    had_kernel: bool,
}

impl SyclUse {
    pub fn add(&mut self, process: &Process) {
        for path in process.modules.iter().map(|it| &it.path) {
            self.is_loaded |=
                Traits::of_module(path).is_some_and(|it| it.terms == Some(Binding::Sycl));
            self.has_other_back_end |= OTHER_BACK_ENDS.iter().any(|it| path.contains(it));
        }
        self.had_kernel |= process.shared.has_had_kernel();
    }

    pub fn check(&self, had_context: bool, ran_well: bool) -> Result<(), NoCalls> {
        let is_elsewhere = match self.has_other_back_end {
            true => !self.had_kernel,
            false => !had_context && ran_well,
        };
        no_calls::check_back_end(self.is_loaded && is_elsewhere)
    }
}

/// `unentered` names a child that the probe could not get into.
pub fn check(
    calls: u64,
    program: &OsStr,
    exit: Exit,
    unentered: Option<&String>,
) -> Result<(), NoCalls> {
    let name = Path::new(program).file_name().unwrap_or_default();
    let reason = || {
        let unloaded = signals::load_failure(exit.status()).map(|it| NoCalls::NotLoaded(it.into()));
        (unloaded.or_else(from_selector))
            .or_else(|| from_file(&which::which(program).ok()?))
            .or_else(|| unentered.cloned().map(NoCalls::Child))
    };
    no_calls::check(calls, &name.to_string_lossy(), exit.status(), reason)
}

pub fn is_foreign(program: &OsStr) -> bool {
    let reason = which::which(program).ok().and_then(|it| from_file(&it));
    matches!(reason, Some(NoCalls::OtherArchitecture))
}

fn from_selector() -> Option<NoCalls> {
    let selector = std::env::var("ONEAPI_DEVICE_SELECTOR").ok()?.to_lowercase();
    let admits_opencl = |term: &str| term.trim().starts_with(['*', '!']) || term.contains("opencl");
    (!selector.is_empty() && !selector.split(';').any(admits_opencl))
        .then_some(NoCalls::Selector(selector))
}

fn from_file(path: &Path) -> Option<NoCalls> {
    let is_opencl = |name: &String| CallId::from_name(name).is_some();
    let is_sycl = |name: &String| SYCL_SYMBOLS.iter().any(|it| name.starts_with(it));
    match preload::imports(path)? {
        Ok(names) if names.iter().any(is_sycl) => Some(NoCalls::Sycl),
        Ok(names) => names.iter().any(is_opencl).then_some(NoCalls::Linked),
        Err(Obstacle::SetId) => Some(NoCalls::SetId),
        Err(Obstacle::OtherArchitecture) => Some(NoCalls::OtherArchitecture),
        Err(Obstacle::Static) => Some(NoCalls::Static),
    }
}
