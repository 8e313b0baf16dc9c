//! Builds the host program, and runs kernels in it, bare or under clwhy.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use wait_timeout::ChildExt;

use super::report::{Finding, KernelCheck, Report};
use super::{Options, compile_to_spirv};
use crate::case::{Features, Kernel};

pub const SOURCE: &str = include_str!("host.c");

/// More than the host program allows itself, so this ends only a clwhy that hangs.
const TIME_PER_KERNEL: Duration = Duration::from_secs(70);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Bare,
    Checked,
    Deep,
    Values,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bare => "bare",
            Self::Checked => "checked",
            Self::Deep => "deep",
            Self::Values => "values",
        }
    }

    /// The arguments of clwhy.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Bare => &[],
            Self::Checked => &["run", "--check-kernels"],
            Self::Deep => &["run", "--check-kernels", "--deep"],
            Self::Values => &["run", "--check-values"],
        }
    }
}

/// What became of one kernel.
pub struct Run {
    /// The hashes of its buffers, or why there are none.
    pub hashes: Result<String, String>,
    /// Whether its process ended early or badly.
    pub crashed: bool,
    pub findings: Vec<Finding>,
    pub check: Option<KernelCheck>,
    /// The process's standard error.
    pub log: String,
    /// The SPIR-V that it was given as.
    pub module: Option<Vec<u8>>,
}

pub struct Host {
    folder: TempDir,
    clwhy: PathBuf,
    spirv: Option<String>,
    vendors: Option<PathBuf>,
}

impl Host {
    pub fn build(clwhy: PathBuf, options: &Options) -> Result<Self> {
        let folder = TempDir::with_prefix("clwhy-generator-")?;
        fs::write(folder.path().join("host.c"), SOURCE)?;
        let mut compiler = Command::new("cc");
        compiler.current_dir(&folder);
        compiler.args(["-O1", "host.c", "-o", "host", "-lOpenCL"]);
        output_of(&mut compiler).context("the host program needs `cc` and OpenCL's headers")?;
        Ok(Self {
            folder,
            clwhy,
            spirv: options.spirv.clone(),
            vendors: options.vendors.clone(),
        })
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(self.vendors.iter().map(|it| ("OCL_ICD_VENDORS", it)));
        command
    }

    /// Gives the file of its source, beside which the host program finds its module.
    fn write(&self, kernel: &Kernel, scratch: &Path) -> Result<PathBuf> {
        let (path, module) = (
            scratch.join(&kernel.name).with_extension("cl"),
            module_file(kernel, scratch),
        );
        // Debug information follows `#line`, and the lines of faults are counted without it.
        let source = match self.spirv {
            Some(_) => kernel.source.replace("#line", "// line"),
            None => kernel.source.clone(),
        };
        fs::write(&path, source)?;
        if let Some(given) = self.spirv.as_ref().filter(|_| !module.exists()) {
            let own = kernel
                .source
                .lines()
                .find_map(|it| it.strip_prefix("// options:"));
            // The translator fails on much of the full debug information of optimized code.
            let options = format!("-gline-tables-only {given} {}", own.unwrap_or_default());
            match compile_to_spirv(&path, &options, &module) {
                Err(error) if error.is::<std::io::Error>() => return Err(error),
                // The translator lacks some of what the optimizer makes. The driver refuses this.
                Err(_) => fs::write(&module, "")?,
                Ok(()) => {}
            }
        }
        Ok(path)
    }

    fn program(&self) -> PathBuf {
        self.folder.path().join("host")
    }

    pub fn features(&self) -> Result<Features> {
        let answer = output_of(&mut self.command(&self.program()))?;
        let standard = answer.lines().find(|line| line.starts_with("CL"));
        Ok(Features {
            images: answer.lines().any(|line| line == "images"),
            generic_standard: standard.map(String::from),
        })
    }

    /// Runs kernels in one process. If that crashes, each runs again alone.
    pub fn run(&self, mode: Mode, kernels: &[&Kernel], scratch: &Path) -> Result<Vec<Run>> {
        if kernels.is_empty() {
            return Ok(Vec::new());
        }
        let mut runs = self.run_together(mode, kernels, scratch)?;
        if kernels.len() > 1 && runs.iter().any(|run| run.crashed) {
            let mut alone = Vec::new();
            for kernel in kernels {
                alone.extend(self.run_together(mode, &[kernel], scratch)?);
            }
            // A crash that does not come again still counts, against the kernel that it stopped.
            if !alone.iter().any(|run| run.crashed) {
                let stopped = runs.iter().position(|run| run.hashes.is_err());
                let at = stopped.unwrap_or(runs.len() - 1);
                alone[at] = runs.swap_remove(at);
                alone[at].hashes =
                    Err("crashed, but only after other kernels in one process".into());
            }
            return Ok(alone);
        }
        Ok(runs)
    }

    fn run_together(&self, mode: Mode, kernels: &[&Kernel], scratch: &Path) -> Result<Vec<Run>> {
        let [results, log, report] =
            ["results", "log", "report.json"].map(|name| scratch.join(name));
        fs::write(&report, "")?;
        let mut command = self.command(&self.program());
        if mode != Mode::Bare {
            command = self.command(&self.clwhy);
            command.args(mode.arguments());
            command.args(["--error-exitcode", "0", "--json"]);
            command.arg(&report).arg("--").arg(self.program());
        }
        command.arg(if mode == Mode::Bare { "2" } else { "1" });
        for kernel in kernels {
            command.arg(self.write(kernel, scratch)?);
        }
        // The modes share the driver's builds, and the user's caches stay as they are. A kernel that
        // clwhy has crashed on is tried again.
        let _ = fs::remove_dir_all(scratch.join("clwhy/suspects"));
        command.envs(["XDG_CACHE_HOME", "CUDA_CACHE_PATH"].map(|name| (name, scratch)));
        command.stdin(Stdio::null()).stdout(File::create(&results)?);
        let child = command.stderr(File::create(&log)?).spawn();
        let mut child = child.with_context(|| format!("cannot start {command:?}"))?;
        let status = child.wait_timeout(TIME_PER_KERNEL * kernels.len() as u32)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }

        let (results, log) = (read_lossy(&results)?, read_lossy(&log)?);
        let report: Option<Report> = serde_json::from_slice(&fs::read(report)?).ok();
        let crash = match status {
            None => Some("hung".into()),
            Some(status) if !status.success() => Some(format!("ended with {status}")),
            _ if mode != Mode::Bare && report.is_none() => Some("left no report".to_string()),
            _ => None,
        };
        let report = report.unwrap_or_default();
        let run_of = |kernel: &&Kernel| {
            let prefix = format!("{} ", kernel.name);
            let result = results.lines().find_map(|line| line.strip_prefix(&prefix));
            let hashes = match (result, &crash) {
                (Some(hashes), _) if hashes.starts_with("ran") => Ok(hashes.into()),
                (Some(reason), _) => Err(reason.into()),
                (None, crash) => Err(crash.clone().unwrap_or("gave no result".into())),
            };
            Run {
                hashes,
                crashed: crash.is_some(),
                findings: report.findings_of(&kernel.name),
                check: report.check_of(&kernel.name),
                log: log.clone(),
                module: fs::read(module_file(kernel, scratch)).ok(),
            }
        };
        Ok(kernels.iter().map(run_of).collect())
    }
}

fn module_file(kernel: &Kernel, scratch: &Path) -> PathBuf {
    scratch.join(&kernel.name).with_extension("cl.spv")
}

fn read_lossy(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).into())
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", complaint.trim());
    Ok(String::from_utf8(output.stdout)?)
}
