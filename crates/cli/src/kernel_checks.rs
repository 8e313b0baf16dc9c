//! The options that turn on checks inside kernels.

use clwhy_channel::kernels::KernelChecks;

#[derive(clap::Args)]
pub struct KernelCheckOptions {}

impl KernelCheckOptions {
    pub fn load(self) -> anyhow::Result<Option<KernelChecks>> {
        Ok(None)
    }
}
