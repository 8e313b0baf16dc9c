//! The passage of one call through the model.

#[cfg(test)]
mod fake;
#[cfg(test)]
mod tests;

use crate::fast_path::{self, LaunchShape, Released};
use crate::record::{self, waits};
use crate::rules::sweep::injected_failure::InjectedFailure;
use crate::state::call::Invocation;
use crate::state::objects::{Accesses, Lookups};
use crate::track::{accesses, fork, holdings, host_memory, threads};
use crate::{Check, FindingId, Host, Model, Outcome, inspect, operands};
use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Words};

pub struct Passage<'a> {
    pub check: Check<'a>,
    /// Of a command, as they are when the driver gets it.
    accesses: Accesses,
    /// The subject lost a reference before the driver saw the call.
    released: bool,
    shape: LaunchShape,
}

impl<'a> Passage<'a> {
    #[inline(always)]
    pub fn new(
        model: &'a Model,
        cache: &'a Lookups,
        host: &'a dyn Host,
        id: CallId,
        words: &'a Words,
    ) -> Self {
        Self {
            check: Check::new(model, cache, host, Invocation::new(id, words)),
            accesses: Accesses::new(),
            released: false,
            shape: LaunchShape::Unusual,
        }
    }

    /// Reports what is wrong with the call, before the driver can crash on it.
    ///
    /// A `nested` call, made while another is in progress, may be the driver's own and may use
    /// objects that do not exist yet. It is only explained if it fails.
    #[inline(always)]
    pub fn before(&mut self, nested: bool) {
        if self.check.id == CallId::clEnqueueNDRangeKernel && !nested {
            self.shape = fast_path::take_launch(&mut self.check, &mut self.accesses);
        }
        if !matches!(self.shape, LaunchShape::Vetted) {
            self.apply_rules(nested);
        }
    }

    #[inline(never)]
    fn apply_rules(&mut self, nested: bool) {
        self.check.quiet = nested;
        threads::take_kernel(&self.check);
        self.inspect();
        threads::launching(&self.check);
        fork::inspect(&self.check);
        let check = &self.check;
        if check.id.spec().position(Meaning::EventOut).is_some() {
            accesses::of(check, check.kernel(), &mut self.accesses);
        }
        host_memory::before(check, &self.accesses);
        self.released = record::anticipate(&self.check);
    }

    /// Takes the place of [`Self::before`], for a release that has consequences.
    #[inline]
    pub fn take_over(&mut self, released: Released) {
        self.check.call.operands.objects.push(released.0);
        self.released = true;
    }

    #[inline(always)]
    pub fn after(&mut self, outcome: Outcome) {
        let refused = outcome.is_refusal(self.check.id);
        match self.shape {
            LaunchShape::Vetted if !refused => {
                holdings::used(&self.check);
                record::commands::launch(&self.check, &self.accesses);
            }
            _ => self.conclude(outcome, refused),
        }
        if self.check.awaits_answer() {
            self.check.pass_on_answer(outcome, refused);
        } else if let LaunchShape::New(shape) = self.shape
            && !refused
        {
            self.check.kernel().inspect(|it| it.facts.vet_launch(shape));
        }
    }

    #[inline(never)]
    fn conclude(&mut self, outcome: Outcome, refused: bool) {
        waits::conclude(&self.check, outcome);
        if refused {
            self.explain(outcome);
        } else {
            record::success(&self.check, &self.accesses, outcome);
            inspect::accepted(&self.check);
        }
        host_memory::after(&self.check, outcome);
    }

    #[inline(always)]
    fn inspect(&mut self) {
        operands::resolve(&mut self.check);
        inspect::call(&self.check);
    }

    /// Runs the checks again, now with those that cost more or that only a refusal can confirm.
    #[cold]
    fn explain(&mut self, outcome: Outcome) {
        if let Some(object) = self.check.subject().filter(|_| self.released) {
            object.retain();
        }
        (self.check.call.refusal, self.check.quiet) = (Some(outcome), false);
        self.check.call.operands = Default::default();
        self.inspect();
        if !self.check.is_explained() {
            inspect::unexplained(&self.check, outcome.status);
        }
        if let Some(root) = self.check.root() {
            record::failure(&self.check, outcome, root);
        }
    }

    /// Stands for `before` and `after` at a call that the driver never sees. Returns the finding
    /// that later failures fold under: `cause`, if this one follows from an earlier one.
    pub fn fail_on_purpose(
        &mut self,
        outcome: Outcome,
        cause: Option<FindingId>,
    ) -> Option<FindingId> {
        let check = &mut self.check;
        // The program or kernel that the call was to change must remember the failure.
        check.quiet = true;
        operands::resolve(check);
        (check.call.refusal, check.quiet) = (Some(outcome), false);
        match cause {
            Some(root) => check.follow(root),
            None => check.raise(InjectedFailure),
        }
        let root = check.root()?;
        record::failure(check, outcome, root);
        check.pass_on_answer(outcome, true);
        Some(root)
    }
}
