//! What injecting failures needs of the model.

use super::{Check, Model, Outcome};
use crate::objects::{Cache, Context};
use crate::rules::sweep::injected_failure::InjectedFailure;
use crate::{FindingId, Site, record};
use clwhy_api::{Handle, Kind};

impl Check<'_> {
    /// Stands for `before` and `after` at a call that the driver never sees. Returns the finding
    /// that later failures fold under: `cause`, if this one follows from an earlier one.
    pub fn fail_on_purpose(
        &mut self,
        outcome: Outcome,
        cause: Option<FindingId>,
    ) -> Option<FindingId> {
        // The program or kernel that the call was to change must remember the failure.
        self.quiet = true;
        self.operands = self.resolve_operands();
        (self.refusal, self.quiet) = (Some(outcome), false);
        match cause {
            Some(root) => self.follow(root),
            None => self.raise(InjectedFailure),
        }
        let root = self.root()?;
        record::failure(self, outcome, root);
        for it in self.raised.get_mut() {
            self.host.answer(it.finding, outcome.status, true);
        }
        Some(root)
    }
}

impl Model {
    /// The context of a live object of this kind.
    pub fn live_context(&self, cache: &Cache, kind: Kind, handle: Handle) -> Option<Handle> {
        let object = self.objects.get(cache, handle)?;
        (object.is_live() && object.kind() == kind).then_some(object.context_handle)
    }

    pub fn kernel_name(&self, cache: &Cache, handle: Handle) -> Option<std::sync::Arc<str>> {
        let object = self.objects.get(cache, handle)?;
        Some(object.typed::<crate::objects::Kernel>()?.facts.name.clone())
    }

    /// Where each object and SVM block was created that the program has yet to release.
    pub fn unreleased(&self) -> Vec<Site> {
        let objects = self.objects.all();
        let contexts = objects.iter().filter_map(|it| it.typed::<Context>());
        let blocks = contexts.flat_map(|context| context.svm.births());
        let live = objects
            .iter()
            .filter(|it| it.is_live() && !it.context_handle.is_null());
        live.map(|it| it.born).chain(blocks).collect()
    }
}
