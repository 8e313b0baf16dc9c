//! Finds the `clang` executable and runs it within limits.

mod cache;
pub mod dialect;
pub mod dump;
mod headers;
pub mod includes;
pub mod preprocess;

use crate::Error;
use cache::Cache;
use clwhy_launch::language::{FLOAT_LITERALS, Language};
use clwhy_launch::program::{CompileTarget, Translation};
use clwhy_sys::child::{Child, ESSENTIAL_VARIABLES, Ending, Next, Streams};
use std::env;
use std::ffi::OsStr;
use std::path::{self, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const ADDRESS_SPACE: u64 = 2 << 30;
const OUTPUT_LIMIT: usize = 128 << 20;

/// A `clang` executable.
#[derive(Clone, Debug)]
pub struct FrontEnd {
    clang: PathBuf,
    time_limit: Duration,
    cache: Option<Cache>,
    stopped: Arc<AtomicBool>,
    warns: bool,
}

pub(crate) struct Output {
    pub succeeded: bool,
    pub text: String,
    pub diagnostics: String,
}

impl FrontEnd {
    /// `$CLWHY_CLANG`, else `clang` or the newest `clang-N` on `PATH`. It runs nothing.
    pub fn find() -> Option<Self> {
        let chosen = env::var_os("CLWHY_CLANG").filter(|name| !name.is_empty());
        let clang = chosen.map(PathBuf::from);
        let on_path = || search(&env::var_os("PATH")?);
        // LLVM's installer for Windows leaves `PATH` alone unless it is asked.
        let installed = || {
            let programs = PathBuf::from(env::var_os("ProgramFiles")?);
            which::which(programs.join("LLVM/bin/clang")).ok()
        };
        Some(Self::at(clang.or_else(on_path).or_else(installed)?))
    }

    /// The executable at this path, or of this name on `PATH`.
    pub fn at(clang: impl Into<PathBuf>) -> Self {
        let mut clang = clang.into();
        if clang.components().count() > 1 {
            // It will be started in another folder.
            clang = path::absolute(&clang).unwrap_or(clang);
        }
        Self {
            clang,
            time_limit: TIME_LIMIT,
            cache: None,
            stopped: Arc::default(),
            warns: false,
        }
    }

    /// False if the executable is missing.
    pub fn is_runnable(&self) -> bool {
        which::which(&self.clang).is_ok()
    }

    /// Sets how long one run of clang may take, in place of 20 seconds.
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Keeps clang's answers in this folder, if one is given.
    pub fn with_cache(self, folder: Option<PathBuf>) -> Self {
        let cache = folder.and_then(|folder| Cache::new(folder, &self.clang));
        Self { cache, ..self }
    }

    pub(crate) fn with_warnings(self) -> Self {
        Self {
            warns: true,
            ..self
        }
    }

    /// Ends the runs of this front end and of its clones, now and from now on.
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// A command that reads a source from standard input and reports errors one to a line.
    pub(crate) fn command(&self, target: &CompileTarget, language: Language) -> Command {
        let mut command = Command::new(&self.clang);
        // Variables such as CPATH and CCC_OVERRIDE_OPTIONS would add options.
        let kept = (ESSENTIAL_VARIABLES.iter()).filter_map(|name| Some((name, env::var_os(name)?)));
        // The folder that clwhy was started in may be gone.
        command.current_dir("/");
        command.env_clear().envs(kept);
        command.arg(match target.address_bits {
            32 => "--target=spir-unknown-unknown",
            _ => "--target=spir64-unknown-unknown",
        });
        command.args(dialect::arguments(language));
        command.args(["-x", "cl", "-", "-nostdlibinc", "-ferror-limit=0"]);
        command.args((!self.warns).then_some("-w"));
        command.args(["-fno-caret-diagnostics", "-fno-crash-diagnostics"]);
        command.arg("-fno-spell-checking");
        command
    }

    /// The same for a source with the bodies of its functions, where the type of `0.5` matters.
    pub(crate) fn command_for_bodies(
        &self,
        translation: &Translation,
        language: Language,
    ) -> Command {
        let mut command = self.command(&translation.target, language);
        command.args(translation.has_float_literals().then_some(FLOAT_LITERALS));
        command
    }

    /// For a command that writes something even after errors in the source.
    pub(crate) fn run(&self, command: Command, input: &str) -> Result<Output, Error> {
        let output = self.attempt(command, input)?;
        match output.diagnostics.lines().next() {
            _ if !output.text.is_empty() => Ok(output),
            reason => Err(Error::Failed(reason.unwrap_or("no output").to_owned())),
        }
    }

    pub(crate) fn attempt(&self, command: Command, input: &str) -> Result<Output, Error> {
        let is_too_large = |it: &Streams| it.stdout.len().max(it.stderr.len()) > OUTPUT_LIMIT;
        let (ending, streams) = Child::new(command, self.time_limit)
            .input(input)
            .confine(ADDRESS_SPACE)
            .stop_on(&self.stopped)
            .watch(|streams| match is_too_large(streams) {
                true => Next::Stop,
                false => Next::Continue,
            })
            .map_err(|cause| Error::Run {
                clang: self.clang.clone(),
                cause,
            })?;
        let status = match ending {
            _ if is_too_large(&streams) => {
                return Err(Error::TooLarge("clang's output", OUTPUT_LIMIT));
            }
            Ending::Exited(status) => status,
            Ending::TimedOut => return Err(Error::TimedOut(self.time_limit)),
            Ending::Stopped => return Err(Error::Stopped),
        };
        let (text, diagnostics) = (text(streams.stdout), text(streams.stderr));
        // It exits with 1 after errors in the source, and has then written what it could.
        if !matches!(status.code(), Some(0 | 1)) || text.is_empty() && diagnostics.is_empty() {
            let reason = diagnostics.lines().next().map(str::to_owned);
            return Err(Error::Failed(
                reason.unwrap_or(format!("no output, {status}")),
            ));
        }
        Ok(Output {
            succeeded: status.success(),
            text,
            diagnostics,
        })
    }
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

fn search(path: &OsStr) -> Option<PathBuf> {
    which::which_in("clang", Some(path), ".").ok().or_else(|| {
        let entries = env::split_paths(path).flat_map(|folder| folder.read_dir());
        let numbered = entries.flatten().flatten().filter_map(|entry| {
            let name = entry.file_name();
            let version: u32 = name.to_str()?.strip_prefix("clang-")?.parse().ok()?;
            Some((version, which::which(entry.path()).ok()?))
        });
        let newest = numbered.min_by_key(|(version, _)| std::cmp::Reverse(*version));
        newest.map(|(_, file)| file)
    })
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn plain_clang_is_preferred_and_then_the_newest_that_runs() {
        let folder = tempfile::tempdir().unwrap();
        let add = |name: &str, mode| {
            let file = folder.path().join(name);
            fs::write(&file, "").unwrap();
            fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
            file
        };
        let path = folder.path().as_os_str();
        add("clang-format", 0o755);
        add("clang-20", 0o644);
        assert_eq!(search(path), None);
        add("clang-9", 0o755);
        let newest = add("clang-16", 0o755);
        assert_eq!(search(path), Some(newest));
        let plain = add("clang", 0o755);
        assert_eq!(search(path), Some(plain));
    }
}
