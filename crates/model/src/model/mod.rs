//! The state of a whole process.

mod deferred;
mod inquiries;
mod unseen;

pub use inquiries::{Inquiry, WORTH_A_LOOK};

use crate::rules::process::gap::GapScope;
use crate::rules::process::used_after_fork::ForkedChild;
use crate::state::census;
use crate::state::failures::Failures;
use crate::state::holdings::Accounts;
use crate::state::host_memory::HostMemory;
use crate::state::objects::{SourcelessPrograms, SvmOwners, Table};
use crate::state::order::Callbacks;
use crate::state::polls::Loop;
use crate::state::races::ProcessRaces;
use crate::sync::RareList;
use crate::{LiveObjects, StackId};
use clwhy_api::Handle;
use deferred::{DeferredKeys, HeldChecks};
use inquiries::Inquiries;
use std::sync::atomic::{AtomicU8, AtomicU64};

/// All that is known of one process.
#[derive(Default)]
pub struct Model {
    /// For tests. The probe then also sends queries and arguments down the ordinary path.
    pub(crate) avoids_fast_paths: bool,
    /// Arguments are kept in full, for their launches to be repeated with another kernel.
    pub(crate) keeps_arguments: bool,
    pub(crate) objects: Table,
    pub(crate) accounts: Accounts,
    /// Held while a rehearsal gives a command room on a device.
    pub(crate) rehearsed_room: std::sync::Mutex<()>,
    pub(crate) inquiries: Inquiries,
    pub(crate) failures: Failures,
    pub(crate) host_memory: HostMemory,
    pub(crate) inheritance: Option<Inheritance>,
    pub(crate) deferred: DeferredKeys,
    pub(crate) held: HeldChecks,
    pub(crate) svm_owners: SvmOwners,
    pub(crate) sourceless_programs: SourcelessPrograms,
    pub(crate) latest_build: AtomicU64,
    /// How often memory may have been written unseen, or left unwritten by a refusal.
    pub(crate) unseen_writes: AtomicU64,
    unseen: AtomicU8,
    pub(crate) races: ProcessRaces,
    pub(crate) callbacks: Callbacks,
    pub(crate) unjudged_polls: RareList<Loop>,
    pub(crate) latest_user_event: AtomicU64,
}

impl Model {
    /// Whether a call has nothing to look for but its own faults.
    #[inline(always)]
    pub(crate) fn is_calm(&self) -> bool {
        !self.avoids_fast_paths
            && self.inheritance.is_none()
            && !self.host_memory.watches_each_call()
            && !self.unjudged_polls.exist()
    }

    /// The model of a forked child, which starts afresh.
    pub fn child_of(parent: &'static Self) -> Self {
        let mut child = Self::new(parent.avoids_fast_paths, parent.keeps_arguments);
        child.inheritance = Some(Inheritance {
            parent,
            child: ForkedChild::default(),
        });
        // A command or a wait that concerns an inherited object is a finding of its own.
        child.admit(GapScope::Objects, Handle::NULL);
        child
    }

    /// The objects that the program has yet to release, the largest first.
    pub fn census(&self) -> Vec<LiveObjects> {
        census::census(&self.objects, |_| false)
    }

    /// The same, of a program that has called `exit` and not returned from `main`. That destroys its
    /// static objects and not its local ones.
    pub fn census_in_exit(&self, is_in_exit: impl Fn(StackId) -> bool) -> Vec<LiveObjects> {
        let mut census = census::census(&self.objects, is_in_exit);
        census.iter_mut().for_each(|it| it.may_be_held = true);
        census
    }

    pub fn new(avoids_fast_paths: bool, keeps_arguments: bool) -> Self {
        Self {
            avoids_fast_paths,
            keeps_arguments,
            ..Self::default()
        }
    }
}

pub struct Inheritance {
    /// As it was at the fork. Threads that the child does not have may hold its locks.
    pub parent: &'static Model,
    pub child: ForkedChild,
}
