//! Why a run saw no OpenCL call, as far as the program's file tells.

use clwhy_api::CallId;
use clwhy_model::rules::process::no_calls::{self, NoCalls};
use clwhy_sys::preload::{self, Obstacle};
use clwhy_sys::signals::Exit;
use std::ffi::OsStr;
use std::path::Path;

pub fn check(calls: u64, program: &OsStr, exit: Exit) -> Result<(), NoCalls> {
    let name = Path::new(program).file_name().unwrap_or_default();
    let reason = || from_file(&which::which(program).ok()?);
    no_calls::check(calls, &name.to_string_lossy(), exit.status().into(), reason)
}

fn from_file(path: &Path) -> Option<NoCalls> {
    let is_opencl = |name: &String| CallId::from_name(name).is_some();
    match preload::imports(path)? {
        Ok(names) => names.iter().any(is_opencl).then_some(NoCalls::Linked),
        Err(Obstacle::SetId) => Some(NoCalls::SetId),
        Err(Obstacle::OtherArchitecture) => Some(NoCalls::OtherArchitecture),
        Err(Obstacle::Static) => Some(NoCalls::Static),
    }
}
