//! Why a run saw no OpenCL call, as far as the program's file tells.

use clwhy_api::CallId;
use clwhy_model::rules::process::no_calls::NoCalls;
use clwhy_sys::preload::{self, Obstacle};
use clwhy_sys::signals::Exit;
use std::ffi::OsStr;
use std::path::Path;

const LAUNCHERS: [&str; 12] = [
    "sudo",
    "su",
    "doas",
    "ssh",
    "docker",
    "podman",
    "flatpak",
    "snap",
    "srun",
    "bazel",
    "systemd-run",
    "oclgrind",
];

pub fn likely_reason(program: &OsStr, exit: Exit) -> NoCalls {
    let name = Path::new(program).file_name().unwrap_or_default();
    let name = name.to_string_lossy();
    if LAUNCHERS.contains(&&*name) {
        return NoCalls::Launcher(name.into());
    }
    let reason = which::which(program).ok().and_then(|it| from_file(&it));
    match (reason, exit.status()) {
        (Some(NoCalls::Linked) | None, status @ 1..) => NoCalls::Failed(status.into()),
        (Some(reason), _) => reason,
        (None, _) => NoCalls::Unknown,
    }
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
