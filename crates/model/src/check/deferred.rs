//! Hands checks over to the clwhy process, once each.

use super::Check;
use crate::argument::Argument;
use crate::deferred::{DeferredCheck, SetArgument};
use crate::rules::arguments::given::GivenArgument;
use crate::rules::process::gap::Gap;
use crate::rules::process::incomplete_check::IncompleteCheck;
use crate::state::objects::Kernel;
use crate::{ArgumentUse, Fault, Site};
use clwhy_api::{Address, CallId, Handle, Words, args};
use clwhy_launch::{Launch, NdRange};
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
        let hash = FxBuildHasher.hash_one(key);
        self.model.deferred.find(hash).is_some()
    }

    /// Like [`Self::defer`], where the call to change is another. Only `key` tells repeats.
    #[inline]
    pub(crate) fn defer_at(&self, key: impl Hash, fault: impl FnOnce() -> (Site, Fault)) {
        let hash = FxBuildHasher.hash_one(key);
        let known = self.model.deferred.find(hash);
        let counted = known.inspect(|it| self.host.recount(*it));
        let finding = counted.unwrap_or_else(|| {
            let (site, fault) = fault();
            let finding = self.host.defer(site, DeferredCheck::Fault(fault));
            self.model.deferred.add(hash, finding);
            finding
        });
        if let Some(listed) = &mut *self.deferred.borrow_mut() {
            listed.push(finding);
        }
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
            launch: self.launch_outline(kernel),
            ..kernel.facts.use_of(index)
        }
    }

    /// The launch in progress as far as its kernel's slots tell, which takes no lock: nothing is
    /// looked up, a number of 4 bytes is widened to 8, and a value of another size is unknown.
    pub(crate) fn launch_outline(&self, kernel: &Kernel) -> Option<Launch> {
        let arguments = kernel.settings().map(|(_, it)| it.passed().into());
        Some(Launch {
            kernel: kernel.facts.name.clone(),
            range: self.range(self.words)?,
            arguments: arguments.collect(),
            exec_info: Vec::new(),
        })
    }

    /// Of the launch in progress, with these as its arguments.
    pub(crate) fn range(&self, words: &Words) -> Option<NdRange> {
        if self.id != CallId::clEnqueueNDRangeKernel {
            return Some(NdRange::default());
        }
        let call = args::clEnqueueNDRangeKernel::from(words);
        let sizes = |array: Address, unused| {
            let mut sizes = [unused; 3];
            for axis in 0..call.work_dim {
                let size = self.memory().element(array, axis.into());
                *sizes.get_mut(axis as usize)? = size.filter(|_| !array.is_null())?;
            }
            Some(sizes)
        };
        Some(NdRange {
            dimensions: (call.work_dim as usize).max(1),
            offset: sizes(call.global_work_offset, 0).unwrap_or_default(),
            global: sizes(call.global_work_size, 1)?,
            local: sizes(call.local_work_size, 1),
        })
    }
}
