//! The options that choose a log's lines.

use anyhow::{Context, bail};
use clwhy_api::CallId;
use clwhy_report::kernel_name;
use clwhy_trace::log::Filter;
use globset::{GlobBuilder, GlobSet};

#[derive(clap::Args)]
pub struct LogOptions {
    /// Log only these calls: clEnqueue*,clFinish
    #[arg(long, value_name = "GLOB", value_delimiter = ',', requires = "log")]
    log_call: Vec<String>,
    /// Leave these calls out of the log: clGet*Info
    #[arg(long, value_name = "GLOB", value_delimiter = ',', requires = "log")]
    log_skip: Vec<String>,
    /// Log only the calls that concern these kernels
    #[arg(long, value_name = "GLOB", value_delimiter = ',', requires = "log")]
    log_kernel: Vec<String>,
    /// Log only the calls that failed or did not return
    #[arg(long, requires = "log")]
    log_failures: bool,
    /// Leave times and addresses out of the log, so that two runs can be diffed
    #[arg(long, requires = "log")]
    pub log_stable: bool,
}

impl LogOptions {
    pub fn filter(&self) -> anyhow::Result<Filter> {
        let (wanted, skipped) = (calls(&self.log_call)?, calls(&self.log_skip)?);
        let is_logged = |it: &CallId| {
            (self.log_call.is_empty() || wanted.is_match(it.name())) && !skipped.is_match(it.name())
        };
        let kernels = globs(
            &Vec::from_iter(self.log_kernel.iter().map(|it| kernel_name::glob(it))),
            false,
        )?;
        Ok(Filter {
            calls: CallId::ALL.iter().map(is_logged).collect(),
            kernels: (!kernels.is_empty()).then_some(kernels),
            only_failures: self.log_failures,
        })
    }
}

fn globs(patterns: &[String], ignores_case: bool) -> anyhow::Result<GlobSet> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let mut glob = GlobBuilder::new(pattern.trim());
        let glob = glob.case_insensitive(ignores_case).build();
        set.add(glob.map_err(|it| anyhow::anyhow!("{pattern:?} is no pattern: {}", it.kind()))?);
    }
    set.build().context("the patterns are too long")
}

/// A misspelt call would leave an empty log after a long run.
fn calls(patterns: &[String]) -> anyhow::Result<GlobSet> {
    let names = || CallId::ALL.iter().map(|it| it.name());
    for pattern in patterns {
        let glob = globs(std::slice::from_ref(pattern), true)?;
        if !names().any(|it| glob.is_match(it)) {
            match clwhy_model::nearest(pattern, names()) {
                Some(name) => bail!("{pattern:?} matches no OpenCL call; did you mean {name}?"),
                None => bail!("{pattern:?} matches no OpenCL call; * stands for any letters"),
            }
        }
    }
    globs(patterns, true)
}
