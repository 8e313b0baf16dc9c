//! The options that turn on checks inside kernels.

use clwhy_channel::kernels::{KernelChecks, Watch};
use clwhy_launch::instrumented::Checks;
use std::ops::RangeInclusive;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Checks inside kernels", group = clap::ArgGroup::new("checks").multiple(true))]
pub struct KernelCheckOptions {
    /// Check memory accesses and barriers inside kernels, on the device
    #[arg(long, group = "checks")]
    check_kernels: bool,

    /// Also find where a NaN, an infinity or an overflow begins; implies --check-kernels
    #[arg(long, group = "checks")]
    check_values: bool,

    /// With --check-kernels: also find races and reads of unwritten memory, at a higher cost
    #[arg(long, requires = "checks")]
    deep: bool,

    /// Print each assignment and branch of the work-item with this global id, such as 1234 or 3,7
    #[arg(long, value_name = "ID", group = "checks", value_parser = global_id)]
    watch: Option<GlobalId>,

    /// Leave a kernel unchecked if the driver takes longer to build it with the checks
    #[arg(long, value_name = "SECONDS", requires = "checks", default_value_t = 30, value_parser = whole_seconds)]
    build_time_limit: u32,
}

#[derive(Clone)]
struct GlobalId(Vec<u64>);

impl KernelCheckOptions {
    /// Whether a work-item is to be watched, and no check is asked for.
    pub fn only_watch(&self) -> bool {
        self.watch.is_some() && !(self.check_kernels || self.check_values || self.deep)
    }

    pub fn load(self, watched_launches: RangeInclusive<u64>) -> Option<KernelChecks> {
        let trail = self.watch.is_some();
        (self.check_kernels || self.check_values || trail).then(|| KernelChecks {
            checks: Checks {
                deep: self.deep,
                values: self.check_values,
                trail,
            },
            watch: self.watch.map(|it| Watch {
                item: it.0,
                launches: watched_launches,
            }),
            build_time_limit: Duration::from_secs(self.build_time_limit.into()),
        })
    }
}

fn global_id(text: &str) -> Result<GlobalId, &'static str> {
    let parts = text
        .trim()
        .trim_start_matches('(')
        .trim_end_matches(')')
        .split(',');
    let id: Option<Vec<_>> = parts.map(|it| it.trim().parse().ok()).collect();
    id.filter(|it| it.len() <= 3)
        .map(GlobalId)
        .ok_or("give one to three whole numbers, such as 1234 or 3,7")
}

fn whole_seconds(text: &str) -> Result<u32, &'static str> {
    let seconds = text.parse().ok().filter(|it| *it > 0);
    seconds.ok_or("give a whole number of seconds, from 1")
}
