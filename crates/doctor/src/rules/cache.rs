//! The folder in which a driver builds kernels.

use super::draft::{Reason, page};
use crate::Examination;
use crate::examination::Driver;
use crate::remedy::{Remedy, pocl_cache};
use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};
use std::path::Path;

page! {
    /// PoCL cannot use its cache folder.
    ///
    /// It compiles each kernel to a library there and loads it, so the folder must be writable, have
    /// room and not be mounted `noexec`. If PoCL cannot create it, it lists no device at all. The folder
    /// is `POCL_CACHE_DIR`, or else lies in `XDG_CACHE_HOME` or `~/.cache`. Services and containers
    /// often have no home to write to. Other drivers only get slower without their cache.
    CACHE_FOLDER = "cache-folder", CL_DEVICE_NOT_FOUND, CL_BUILD_PROGRAM_FAILURE
}

pub fn reason(examination: &Examination, driver: &Driver) -> Option<Reason> {
    if driver.cure != Some(Remedy::FreshCache) {
        return None;
    }
    let (folder, variable) = pocl_cache(&examination.environment);
    let from = variable.map(|name| format!(" (from {})", examination.environment.spell(name)));
    let because = format!(
        "its cache folder {}{} {}, and with another folder it works",
        folder.display(),
        from.unwrap_or_default(),
        obstacle(&folder)
    );
    let help = "give it a writable folder (`export POCL_CACHE_DIR=$(mktemp -d)`)".into();
    Some(Reason::new(&CACHE_FOLDER, because, help))
}

fn obstacle(folder: &Path) -> String {
    let Some(existing) = folder.ancestors().find(|path| path.exists()) else {
        return "cannot be created".into();
    };
    let mount = statvfs(existing).ok();
    let detail = match (access(existing, Access::WRITE_OK), mount) {
        _ if !existing.is_dir() => format!("{} is not a directory", existing.display()),
        (Err(error), _) => std::io::Error::from(error).to_string(),
        (_, Some(mount)) if mount.f_blocks == 0 => return "is not writable".into(),
        (_, Some(mount)) if mount.f_flag.contains(StatVfsMountFlags::NOEXEC) => {
            return "is on a file system that is mounted noexec".into();
        }
        (_, Some(mount)) if mount.f_bavail.saturating_mul(mount.f_frsize) < 1 << 20 => {
            "the disk is full".into()
        }
        _ => return "cannot be used".into(),
    };
    format!("is not writable ({detail})")
}
