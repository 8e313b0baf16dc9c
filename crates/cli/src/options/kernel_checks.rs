//! The options that turn on checks inside kernels.

use clwhy_channel::kernels::KernelChecks;
use clwhy_supervisor::selection::{Kernels, Launches};
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Checks inside kernels")]
pub struct KernelCheckOptions {
    /// Check memory accesses and barriers inside kernels, on the device
    #[arg(long)]
    check_kernels: bool,
    /// With --check-kernels: also find races and reads of unwritten memory, at a higher cost
    #[arg(long, requires = "check_kernels")]
    deep: bool,
    /// Check only kernels of this name, in which * stands for anything; may be repeated
    #[arg(long, value_name = "GLOB", requires = "check_kernels")]
    kernel: Vec<String>,
    /// Leave kernels of this name unchecked; may be repeated
    #[arg(long, value_name = "GLOB", requires = "check_kernels")]
    skip_kernel: Vec<String>,
    /// Check only these launches of each kernel, such as 3, 10-20 or 100-
    #[arg(long, value_name = "RANGE", requires = "check_kernels")]
    launches: Option<Launches>,
    /// Leave a kernel unchecked if the driver takes longer to build it with the checks
    #[arg(long, value_name = "SECONDS", requires = "check_kernels", default_value_t = 30, value_parser = whole_seconds)]
    build_time_limit: u32,
}

impl KernelCheckOptions {
    pub fn load(self) -> anyhow::Result<(Option<KernelChecks>, Kernels)> {
        let kernels = Kernels::new(&self.kernel, &self.skip_kernel)?;
        let checks = KernelChecks {
            deep: self.deep,
            chooses_kernels: !kernels.are_all(),
            launches: self.launches.map(|it| it.0),
            build_time_limit: Duration::from_secs(self.build_time_limit.into()),
        };
        Ok((self.check_kernels.then_some(checks), kernels))
    }
}

fn whole_seconds(text: &str) -> Result<u32, &'static str> {
    let seconds = text.parse().ok().filter(|it| *it > 0);
    seconds.ok_or("give a whole number of seconds, from 1")
}
