//! The options that turn on checks inside kernels.

use clwhy_channel::kernels::KernelChecks;

#[derive(clap::Args)]
#[command(next_help_heading = "Checks inside kernels")]
pub struct KernelCheckOptions {
    /// Check memory accesses and barriers inside kernels, on the device
    #[arg(long)]
    check_kernels: bool,
    /// With --check-kernels: also find races and reads of unwritten memory, at a higher cost
    #[arg(long, requires = "check_kernels")]
    deep: bool,
}

impl KernelCheckOptions {
    pub fn load(self) -> Option<KernelChecks> {
        let deep = self.deep;
        self.check_kernels.then_some(KernelChecks { deep })
    }
}
