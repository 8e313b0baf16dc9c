//! Deferred checks: faults that only a kernel's source can confirm.
//!
//! A launch does not show what its kernel reads or writes. A rule that needs to know puts an
//! [`ArgumentUse`] in its fault for each argument in question, lists them in `Rule::uses`, and is
//! raised with [`Check::defer`]. The clwhy process fills in what the source shows, and then
//! `Rule::verdict` makes it a finding, a note or nothing.

use super::Check;
use crate::host::Build;
use crate::rules::process::gap::Gap;
use crate::rules::process::incomplete_check::IncompleteCheck;
use crate::state::objects::Kernel;
use crate::state::setting::Setting;
use crate::{ArgumentUse, Doubt, Fault, Site};
use clwhy_api::{Address, Call, Handle};
use clwhy_launch::usage::{Launch, Passed};
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

impl Check<'_> {
    /// Hands a fault of this accepted call over to be settled, once for each site and `key`.
    /// A repeat is only counted: it takes no lock, and allocates and sends nothing.
    ///
    /// `key` must tell apart all that could be settled differently: the rule, and for each use
    /// `KernelFacts::identity` and the argument's index.
    #[inline]
    pub(crate) fn defer<F: Into<Fault>>(&self, key: impl Hash, fault: impl FnOnce() -> F) {
        self.defer_at((self.site(), key), || (self.full_site(), fault().into()));
    }

    /// Whether [`Self::defer_at`] would only count this key.
    pub(crate) fn has_deferred(&self, key: impl Hash) -> bool {
        self.model
            .deferred
            .find(FxBuildHasher.hash_one(key))
            .is_some()
    }

    /// Like [`Self::defer`], where the call to change is another. Only `key` tells repeats.
    #[inline]
    pub(crate) fn defer_at(&self, key: impl Hash, fault: impl FnOnce() -> (Site, Fault)) {
        let hash = FxBuildHasher.hash_one(key);
        let known = self.model.deferred.find(hash);
        let finding = known
            .inspect(|it| self.host.recount(*it))
            .unwrap_or_else(|| {
                let (site, fault) = fault();
                let finding = self.host.defer(site, fault);
                self.model.deferred.add(hash, finding);
                finding
            });
        self.deferred.borrow_mut().push(finding);
    }

    /// Gives up what the gap puts in doubt, and has the run say so, once for each kind.
    #[cold]
    pub fn note_gap(&self, gap: Gap) {
        self.model.admit(gap.scope(), Handle::NULL);
        self.defer_at(("gap", std::mem::discriminant(&gap)), || {
            (self.full_site(), IncompleteCheck::Gap(gap).into())
        });
    }

    pub(crate) fn doubt(&self, build: &Build, doubt: Doubt) {
        if !self.quiet {
            let doubt = self.host.doubt(self.site(), build, doubt);
            self.doubted.borrow_mut().push(doubt);
        }
    }

    /// An argument of the launch in progress, for the source to tell what that surely does with it.
    pub(crate) fn argument_use(&self, kernel: &Kernel, index: u32) -> ArgumentUse {
        ArgumentUse {
            launch: self.launch_numbers(kernel),
            ..kernel.facts.use_of(index)
        }
    }

    /// The numbers of the launch in progress.
    pub(crate) fn launch_numbers(&self, kernel: &Kernel) -> Option<Launch> {
        let passed = kernel.settings().map(|(_, setting)| match setting {
            Setting::Bits(bits) => Passed::Bits(bits),
            Setting::Null { .. } => Passed::Nothing,
            Setting::Svm(Address::NULL) => Passed::Bits(0),
            Setting::Object { .. } | Setting::Svm(_) => Passed::Memory,
            _ => Passed::Unknown,
        });
        let task = Launch {
            dimensions: 1,
            offset: [0; 3],
            global: [1; 3],
            local: None,
            arguments: passed.collect(),
        };
        let Call::clEnqueueNDRangeKernel(call) = self.call() else {
            return Some(task);
        };
        let sizes = |array: Address, unused| {
            let mut sizes = [unused; 3];
            for axis in 0..call.work_dim {
                *sizes.get_mut(axis as usize)? = self
                    .memory()
                    .element(array, axis.into())
                    .filter(|_| !array.is_null())?;
            }
            Some(sizes)
        };
        Some(Launch {
            dimensions: call.work_dim,
            offset: sizes(call.global_work_offset, 0).unwrap_or_default(),
            global: sizes(call.global_work_size, 1)?,
            local: sizes(call.local_work_size, 1),
            ..task
        })
    }
}
