//! The option that lifts the limit on one allocation.

use crate::choice;
use anyhow::Context;
use clwhy_device::driver::Conditions;
use clwhy_device::local::{Lifted, lift};
use clwhy_device::profile::bytes;
use clwhy_report::plain;
use clwhy_supervisor::output::say;

#[derive(clap::Args)]
pub struct LiftOption {
    /// Let one buffer take nearly the whole device, where a trial shows that the driver can
    #[arg(long, conflicts_with_all = ["as_device", "memory_limit"])]
    lift_limit: bool,
}

impl LiftOption {
    /// Makes the trials, and says on standard error what came of them.
    pub fn load(&self) -> anyhow::Result<Option<Lifted>> {
        if !self.lift_limit {
            return Ok(None);
        }
        let conditions = Conditions::default();
        let lifted = lift(&choice::find(&conditions)?, &conditions)
            .context("cannot start a process for the drivers")?;
        for it in &lifted.devices {
            let (name, limit, stated) = (&it.device[0], bytes(it.limit), bytes(it.stated));
            say(&plain(&match &it.obstacle {
                Some(obstacle) => {
                    format!("cannot lift the limit of {stated} on \"{name}\": {obstacle}")
                }
                None if it.limit == it.stated => {
                    format!("\"{name}\" already allows {stated} in one buffer")
                }
                None => format!(
                    "\"{name}\" now allows {limit} in one buffer, in place of {stated}; a trial has verified that"
                ),
            }));
        }
        if lifted
            .devices
            .iter()
            .any(|it| it.limit > it.stated.max(1 << 31))
        {
            say("a kernel that counts in 32 bits may not reach all of such a buffer");
        }
        Ok(Some(lifted))
    }
}
