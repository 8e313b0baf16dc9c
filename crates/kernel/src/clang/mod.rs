//! Finds the `clang` executable and runs it within limits.

mod cache;
mod headers;
pub mod preprocess;

use crate::{Error, limits};
use cache::Cache;
use clwhy_launch::signature::Target;
use std::env;
use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{self, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

const TIME_LIMIT: Duration = Duration::from_secs(20);
/// How soon a run ends after [`FrontEnd::stop`].
const STOP_DELAY: Duration = Duration::from_millis(2);
const OUTPUT_LIMIT: usize = 128 << 20;

/// A `clang` executable.
#[derive(Clone, Debug)]
pub struct FrontEnd {
    clang: PathBuf,
    time_limit: Duration,
    cache: Option<Cache>,
    stopped: Arc<AtomicBool>,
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
        clang
            .or_else(|| search(&env::var_os("PATH")?))
            .map(Self::at)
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
        }
    }

    /// False if the executable is missing.
    pub fn is_runnable(&self) -> bool {
        let folders = env::var_os("PATH").unwrap_or_default();
        let is_executable = |path: PathBuf| {
            use std::os::unix::fs::MetadataExt;
            path.metadata()
                .is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0)
        };
        // An absolute path takes the place of the folder.
        env::split_paths(&folders).any(|it| is_executable(it.join(&self.clang)))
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

    /// Ends the runs of this front end and of its clones, now and from now on.
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// A command that reads OpenCL C from standard input and reports errors one to a line.
    pub(crate) fn command(&self, target: &Target, language: &str) -> Command {
        let mut command = Command::new(&self.clang);
        // Variables such as CPATH and CCC_OVERRIDE_OPTIONS would add options.
        let kept = ["PATH", "LD_LIBRARY_PATH"].map(|name| Some((name, env::var_os(name)?)));
        // The folder that clwhy was started in may be gone.
        command.current_dir("/");
        command.env_clear().envs(kept.into_iter().flatten());
        command.arg(match target.address_bits {
            32 => "--target=spir-unknown-unknown",
            _ => "--target=spir64-unknown-unknown",
        });
        command.arg(format!("-cl-std={language}"));
        command.args(["-x", "cl", "-", "-w", "-nostdlibinc", "-ferror-limit=0"]);
        command.args(["-fno-caret-diagnostics", "-fno-crash-diagnostics"]);
        command.arg("-fno-spell-checking");
        command
    }

    fn wait(&self, end: &mpsc::Receiver<()>) -> Result<(), Error> {
        let start = Instant::now();
        while end.recv_timeout(STOP_DELAY) == Err(mpsc::RecvTimeoutError::Timeout) {
            if self.is_stopped() {
                return Err(Error::Stopped);
            }
            if start.elapsed() > self.time_limit {
                return Err(Error::TimedOut(self.time_limit));
            }
        }
        Ok(())
    }

    /// For a command that writes something even after errors in the source.
    pub(crate) fn run(&self, command: Command, input: &str) -> Result<Output, Error> {
        let output = self.attempt(command, input)?;
        match output.diagnostics.lines().next() {
            _ if !output.text.is_empty() => Ok(output),
            reason => Err(Error::Failed(reason.unwrap_or("no output").to_owned())),
        }
    }

    pub(crate) fn attempt(&self, mut command: Command, input: &str) -> Result<Output, Error> {
        let cannot_run = |cause| Error::Run {
            clang: self.clang.clone(),
            cause,
        };
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = limits::spawn(&mut command, self.time_limit).map_err(cannot_run)?;
        let mut stdin = child.stdin.take().expect("it is piped");
        let stdout = child.stdout.take().expect("it is piped");
        let stderr = child.stderr.take().expect("it is piped");

        let (finished, end) = mpsc::channel::<()>();
        let (status, cut_short, text, diagnostics) = thread::scope(|scope| {
            // A clang that stops reading has failed, and says why.
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            let also_finished = finished.clone();
            let text = scope.spawn(move || read(stdout, finished));
            let diagnostics = scope.spawn(move || read(stderr, also_finished));
            let cut_short = self.wait(&end).err();
            // Clang's pipes close as it exits, so this changes the status only if it is still busy.
            limits::kill(&child);
            let [text, diagnostics] =
                [text, diagnostics].map(|reader| reader.join().expect("reading does not panic"));
            (child.wait(), cut_short, text, diagnostics)
        });
        if let Some(error) = cut_short {
            return Err(error);
        }
        let (text, diagnostics) = (text.map_err(cannot_run)?, diagnostics.map_err(cannot_run)?);
        if text.len().max(diagnostics.len()) > OUTPUT_LIMIT {
            return Err(Error::TooLarge {
                what: "clang's output",
                limit: OUTPUT_LIMIT,
            });
        }
        let status = status.map_err(cannot_run)?;
        // It exits with 1 after errors in the source, and has then written what it could.
        if !matches!(status.code(), Some(0 | 1)) || text.is_empty() && diagnostics.is_empty() {
            let reason = diagnostics.lines().next();
            return Err(Error::Failed(
                reason.map_or_else(|| format!("no output, {status}"), str::to_owned),
            ));
        }
        Ok(Output {
            succeeded: status.success(),
            text,
            diagnostics,
        })
    }
}

/// Reads to the end or to just past the limit, where it also ends the wait for clang.
fn read(pipe: impl Read, finished: mpsc::Sender<()>) -> io::Result<String> {
    let mut bytes = Vec::new();
    let mut pipe = pipe.take(OUTPUT_LIMIT as u64 + 1);
    if pipe.read_to_end(&mut bytes)? > OUTPUT_LIMIT {
        let _ = finished.send(());
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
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
