//! The commands that still need some memory.

use super::order::Command;
use crate::Site;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// With more than these, they are weeded only each time that their room is used up.
const FEW: usize = 32;

/// Each with the kernel that it launches. A command stands for those that come before it.
#[derive(Default)]
pub struct PendingCommands(Vec<(Command, Option<Arc<str>>)>);

impl PendingCommands {
    pub fn add(&mut self, command: &Command, kernel: Option<&Arc<str>>) {
        let is_covered = |old: &Command| old.is(command) || old.happens_before(command);
        let is_full = self.0.len() > FEW && self.0.len() == self.0.capacity();
        if is_full || self.0.len() <= FEW {
            (self.0).retain(|(old, _)| !old.has_ended() && !is_covered(old));
        }
        if is_full {
            let mut chains = FxHashSet::default();
            self.0.reverse();
            self.0.retain(|(it, _)| chains.insert(it.position().0));
            self.0.reverse();
            self.0.reserve(self.0.len());
        }
        self.0.push((command.clone(), kernel.cloned()));
    }

    pub fn have_ended(&self) -> bool {
        self.0.iter().rev().all(|(command, _)| command.has_ended())
    }

    /// One that is in flight and that `counts`.
    pub fn in_flight(&self, counts: impl Fn(&Command) -> bool) -> Option<PendingCommand> {
        let mut users = self.0.iter();
        let (command, kernel) = users.find(|(it, _)| it.is_in_flight() && counts(it))?;
        Some(PendingCommand {
            site: command.site,
            kernel: kernel.as_deref().map(str::to_owned),
        })
    }
}

/// A command that needs some memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingCommand {
    pub site: Site,
    /// Of a launch.
    pub kernel: Option<String>,
}

impl fmt::Display for PendingCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kernel {
            Some(kernel) => write!(f, "a launch of kernel `{kernel}`"),
            None => f.write_str(self.site.call.name()),
        }
    }
}
