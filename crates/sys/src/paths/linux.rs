use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::{getegid, geteuid};
use std::ffi::OsStr;
use std::fs::{DirBuilder, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io};

/// Between the paths in a variable such as `PATH`.
pub const LIST_SEPARATOR: &str = ":";
/// It names the folder for temporary files.
pub const TEMPORARY_VARIABLE: &str = "TMPDIR";

const PRIVATE: u32 = 0o700;

/// A path as C code or a file gave it. `as_encoded_bytes` is the way back.
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// What to start for a command's first word. The system searches as a shell does.
pub fn find_program(word: &OsStr) -> PathBuf {
    word.into()
}

/// Leaves the way to `target` under the name `pointer`.
pub fn point_to(target: &Path, pointer: &Path) -> io::Result<()> {
    symlink(target, pointer)
}

/// Another name for `folder`, for compilers that take no blanks or backslashes. It may be made at
/// `spare`.
pub fn plain_alias(folder: &Path, spare: PathBuf) -> io::Result<PathBuf> {
    symlink(folder, &spare).map(|()| spare)
}

pub fn other_scratch_places() -> impl Iterator<Item = PathBuf> {
    let runtime = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    let usual = ["/tmp", "/dev/shm", "/var/tmp"].map(PathBuf::from);
    runtime.into_iter().chain(usual)
}

pub fn user_cache() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let home = || Some(env::home_dir()?.join(".cache"));
    chosen.filter(|it| it.is_absolute()).or_else(home)
}

/// With any folders above it that are missing.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(PRIVATE).create(folder)
}

pub fn private_temporary() -> tempfile::Builder<'static, 'static> {
    temporary(PRIVATE)
}

pub fn executable_temporary() -> tempfile::Builder<'static, 'static> {
    temporary(0o755)
}

fn temporary(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(mode));
    builder
}

pub fn is_own_and_executable(folder: &Path) -> bool {
    let user = geteuid().as_raw();
    folder.metadata().is_ok_and(|it| it.uid() == user)
        && statvfs(folder).is_ok_and(|it| !it.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

/// Whether it is this user's folder, and no other but root can write to it or put another in its place.
pub fn is_safe_from_others(folder: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    folder.ancestors().enumerate().all(|(height, path)| {
        path.metadata().is_ok_and(|it| {
            // Many systems give each user a group of their own, with the user's number.
            let is_own_group = it.gid() == group && group == user;
            let others = if is_own_group { 0o002 } else { 0o022 };
            let is_closed = it.mode() & others == 0;
            match height {
                0 => it.uid() == user && is_closed,
                _ => [user, 0].contains(&it.uid()) && (is_closed || it.mode() & STICKY != 0),
            }
        })
    })
}
