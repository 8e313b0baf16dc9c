//! Hands checks over to the clwhy process, once each.

use super::Check;
use crate::argument::Argument;
use crate::deferred::{DeferredCheck, SetArgument};
use crate::rules::arguments::given::GivenArgument;
use crate::rules::process::gap::Gap;
use crate::rules::process::incomplete_check::IncompleteCheck;
use crate::state::objects::Kernel;
use crate::state::outline::LaunchOutline;
use crate::{ArgumentUse, Fault, Site};
use clwhy_api::{Address, CallId, Handle, Words, args};
use clwhy_launch::NdRange;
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

    /// Like [`Self::defer`], where the call to change is another. Only `key` tells repeats.
    #[inline]
    pub(crate) fn defer_at(&self, key: impl Hash, fault: impl FnOnce() -> (Site, Fault)) {
        let hash = FxBuildHasher.hash_one(key);
        if !self.recount(hash) {
            self.defer_anew(hash, fault);
        }
    }

    /// Counts the check with this hash of its key again. False if it has yet to be deferred.
    #[inline]
    pub(crate) fn recount(&self, hash: u64) -> bool {
        let known = self.model.deferred.find(hash);
        known.inspect(|it| self.host.recount(*it)).is_some()
    }

    #[cold]
    pub(crate) fn defer_anew(&self, hash: u64, fault: impl FnOnce() -> (Site, Fault)) {
        let (site, fault) = fault();
        let finding = self.host.defer(site, DeferredCheck::Fault(fault));
        self.model.deferred.add(hash, finding);
    }

    /// Gives up what the gap puts in doubt, and has the run say so, once for each kind.
    #[cold]
    pub fn note_gap(&self, gap: Gap) {
        self.model.admit(gap.scope(), Handle::NULL);
        self.defer_at(("gap", std::mem::discriminant(&gap)), || {
            (self.full_site(), IncompleteCheck::Gap(gap).into())
        });
    }

    /// Hands over the argument that this call sets. If the driver refuses it, the check is dropped.
    pub(crate) fn defer_argument(&self, kernel: &Kernel, index: u32, given: GivenArgument) {
        if self.quiet {
            return;
        }
        let subject = ArgumentUse {
            argument: Argument::of(&kernel.facts.name, index, None),
            ..kernel.facts.use_of(index)
        };
        let sees_all = self.model.sees_all();
        let check = DeferredCheck::Argument(Box::new(SetArgument {
            subject,
            given,
            sees_all,
        }));
        self.unanswered
            .set(Some(self.host.defer(self.site(), check)));
    }

    /// An argument of the launch in progress, for the source to tell what that surely does with it.
    pub(crate) fn argument_use(&self, kernel: &Kernel, index: u32) -> ArgumentUse {
        ArgumentUse {
            launch: self.launch_outline(kernel).map(|it| it.of(&kernel.facts)),
            ..kernel.facts.use_of(index)
        }
    }

    /// Of the launch in progress.
    #[inline]
    pub(crate) fn launch_outline(&self, kernel: &Kernel) -> Option<LaunchOutline> {
        Some(kernel.outline(self.range(self.words)?))
    }

    /// Of the launch in progress, with these as its arguments.
    #[inline(always)]
    pub(crate) fn range(&self, words: &Words) -> Option<NdRange> {
        let known = self
            .notes
            .range
            .get()
            .filter(|_| std::ptr::eq(words, self.words));
        known.or_else(|| self.read_range(words))
    }

    #[inline]
    pub(crate) fn read_range(&self, words: &Words) -> Option<NdRange> {
        if self.id != CallId::clEnqueueNDRangeKernel {
            return Some(NdRange::default());
        }
        let call = args::clEnqueueNDRangeKernel::from(words);
        let sizes = |array: Address, unused| {
            let mut sizes = [unused; 3];
            let used = sizes.get_mut(..call.work_dim as usize)?;
            (used.is_empty() || !array.is_null() && self.host.read_words(array, used))
                .then_some(sizes)
        };
        Some(NdRange {
            dimensions: (call.work_dim as usize).max(1),
            offset: sizes(call.global_work_offset, 0).unwrap_or_default(),
            global: sizes(call.global_work_size, 1)?,
            local: sizes(call.local_work_size, 1),
        })
    }
}
