//! The passage of one call through the model.

#[cfg(test)]
mod fake;
#[cfg(test)]
mod tests;

use crate::fast_path::{self, Cache, Recall, Released, Repeat};
use crate::record::{self, waits};
use crate::rules::sweep::injected_failure::InjectedFailure;
use crate::state::call::Invocation;
use crate::track::{fork, host_memory, threads};
use crate::{Check, FindingId, Host, Model, Outcome, inspect, operands};
use clwhy_api::{CallId, Words};

pub struct Passage<'a> {
    pub check: Check<'a>,
    cache: &'a Cache,
    /// The subject lost a reference before the driver saw the call.
    released: bool,
    fast_path: Option<FastPath>,
    /// Of a launch that is to be remembered if it turns out to be in order.
    launch_key: Option<u64>,
}

/// A call on one of these skips the rules, unless the driver refuses it, and is recorded in full.
enum FastPath {
    Release,
    Launch(Box<Repeat>),
}

impl<'a> Passage<'a> {
    #[inline]
    pub fn new(
        model: &'a Model,
        cache: &'a Cache,
        host: &'a dyn Host,
        id: CallId,
        words: &'a Words,
    ) -> Self {
        Self {
            check: Check::new(model, &cache.lookups, host, Invocation::new(id, words)),
            cache,
            released: false,
            fast_path: None,
            launch_key: None,
        }
    }

    /// Reports what is wrong with the call, before the driver can crash on it.
    ///
    /// A `nested` call, made while another is in progress, may be the driver's own and may use
    /// objects that do not exist yet. It is only explained if it fails.
    #[inline(never)]
    pub fn before(&mut self, nested: bool) {
        self.check.quiet = nested;
        threads::take_kernel(&self.check);
        self.inspect();
        threads::launching(&self.check);
        fork::inspect(&self.check);
        host_memory::before(&self.check);
        self.released = record::anticipate(&self.check);
    }

    /// Takes the place of [`Self::before`] if it returns true.
    #[inline]
    pub fn take_fast_path(&mut self) -> bool {
        match fast_path::recall(&mut self.check, self.cache) {
            Recall::Known(repeat) => self.fast_path = Some(FastPath::Launch(repeat)),
            Recall::SecondTime(key) => self.launch_key = Some(key),
            Recall::New => {}
        }
        self.fast_path.is_some()
    }

    /// Takes the place of [`Self::before`], for a release that has consequences.
    #[inline]
    pub fn take_over(&mut self, released: Released) {
        self.check.call.operands.objects.push(released.0);
        (self.released, self.fast_path) = (true, Some(FastPath::Release));
    }

    #[inline]
    pub fn after(&mut self, outcome: Outcome) {
        let refused = outcome.is_refusal(self.check.id);
        match self.fast_path.take().filter(|_| !refused) {
            Some(FastPath::Launch(repeat)) => repeat.record(&mut self.check, self.cache),
            Some(FastPath::Release) => {
                record::released(&self.check);
                self.check.model.streaks.end();
            }
            None => self.end(outcome, refused),
        }
        if self.check.awaits_answer() {
            self.check.pass_on_answer(outcome, refused);
        } else if let Some(key) = self.launch_key.filter(|_| !refused)
            && !self.check.notes.was_unreadable.get()
        {
            fast_path::remember(&mut self.check, self.cache, key);
        }
    }

    #[inline(never)]
    fn end(&mut self, outcome: Outcome, refused: bool) {
        waits::conclude(&self.check, outcome);
        if refused {
            self.explain(outcome);
        } else {
            record::success(&self.check, outcome);
            inspect::accepted(&self.check);
        }
        host_memory::after(&self.check, outcome);
        self.check.model.streaks.end();
    }

    fn inspect(&mut self) {
        self.check.call.operands = operands::resolve(&self.check);
        inspect::call(&self.check, self.check.call());
    }

    /// Runs the checks again, now with those that cost more or that only a refusal can confirm.
    fn explain(&mut self, outcome: Outcome) {
        if let Some(object) = self.check.subject().filter(|_| self.released) {
            object.retain();
        }
        (self.check.call.refusal, self.check.quiet) = (Some(outcome), false);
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
        check.call.operands = operands::resolve(check);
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
