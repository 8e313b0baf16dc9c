//! The faults that one call has raised.

use super::{Check, Stop};
use crate::rules::general::follows::Follows;
use crate::state::failures::Leftover;
use crate::{Fault, FaultClass, FindingId, Outcome, Site};
use clwhy_api::Status;

pub(super) struct Raised {
    identity: (&'static str, u64),
    finding: FindingId,
    /// The finding that later failures are to fold under.
    root: FindingId,
    statuses: &'static [Status],
    class: FaultClass,
}

impl Check<'_> {
    /// Raises the fault, if there is one. Returns whether the checks came to their end.
    #[inline]
    pub(crate) fn require<T>(&self, checked: Result<T, impl Into<Stop>>) -> bool {
        self.value(checked).is_some()
    }

    /// Like [`Self::require`], for checks that come to a value.
    #[inline]
    pub(crate) fn value<T>(&self, checked: Result<T, impl Into<Stop>>) -> Option<T> {
        match checked.map_err(Into::into) {
            Ok(value) => return Some(value),
            Err(Stop::Fault(fault)) => self.raise(fault),
            Err(Stop::Reported | Stop::NotApplicable | Stop::Unreadable) => {}
        }
        None
    }

    /// Like [`Self::require`], for conditions that extensions and newer versions relax: only the
    /// driver's refusal shows that they apply here.
    #[inline]
    pub(crate) fn explain_by<F: Into<Stop>>(
        &self,
        verdict: impl FnOnce() -> Result<(), F>,
    ) -> bool {
        !self.refused() || self.require(verdict())
    }

    pub(crate) fn raise(&self, fault: impl Into<Fault>) {
        let fault = fault.into();
        self.raise_as(fault.class(), fault);
    }

    #[cold]
    pub(crate) fn raise_as(&self, class: FaultClass, fault: Fault) {
        self.raise_at(None, class, fault);
    }

    /// `site` is the call to change, if that is an earlier one than this.
    #[cold]
    pub(crate) fn raise_at(&self, site: Option<Site>, class: FaultClass, fault: Fault) {
        let identity = fault.identity();
        let is_same = |it: &Raised| it.identity == identity;
        if self.quiet || self.raised.borrow().iter().any(is_same) {
            return;
        }
        let statuses = fault.page().statuses;
        let followed = match &fault {
            Fault::Follows(follows) => Some(follows.root),
            _ => None,
        };
        let site = site.unwrap_or_else(|| self.full_site());
        let finding = self.host.raise(site, fault, class);
        let root = followed.unwrap_or(finding);
        self.raised.borrow_mut().push(Raised {
            identity,
            finding,
            root,
            statuses,
            class,
        });
    }

    /// This call fails only because an earlier one did.
    pub(crate) fn follow(&self, root: FindingId) {
        let cleanup = self.id.spec().effect == clwhy_api::Effect::Releases;
        self.raise(Follows {
            root,
            cleanup,
            aftermath: None,
        });
    }

    /// Folds the call under the failure that left this value behind, if one did.
    pub(crate) fn follow_leftover(&self, leftover: Leftover) -> bool {
        if self.id.spec().effect != clwhy_api::Effect::Releases {
            self.model.failures.note_use(leftover, &self.model.objects);
        }
        let cause = self.model.failures.cause_of(leftover);
        cause.inspect(|root| self.follow(*root)).is_some()
    }

    pub(crate) fn root(&self) -> Option<FindingId> {
        self.raised.borrow().first().map(|it| it.root)
    }

    /// Drivers often answer with the wrong code, so any fault explains a refusal. Only a claim that
    /// something ran out needs a fault that could have led to it.
    pub(crate) fn is_explained(&self) -> bool {
        let claim = self.status().filter(|status| status.is_resource_error());
        self.raised.borrow().iter().any(|it| match it.class {
            FaultClass::Wrong => true,
            _ => claim.is_none_or(|status| it.statuses.contains(&status)),
        })
    }

    /// Whether the call is so wrong that what its command touches is in doubt.
    pub fn found_error(&self) -> bool {
        let is_error = |it: &Raised| matches!(it.class, FaultClass::Wrong | FaultClass::Forbidden);
        self.raised.borrow().iter().any(is_error)
    }

    pub(crate) fn found_fault(&self) -> bool {
        !self.raised.borrow().is_empty()
    }

    /// For a fault that explains nothing about the call in progress, and so awaits no answer.
    pub(crate) fn raise_answered(&self, site: Site, fault: Fault, status: Option<Status>) {
        let class = fault.class();
        let finding = self.host.raise(site, fault, class);
        self.host.answer(finding, status, false);
    }

    /// Whether any finding has yet to hear what the driver answered.
    #[inline]
    pub(crate) fn awaits_answer(&self) -> bool {
        self.found_fault() || self.unanswered.get().is_some()
    }

    #[cold]
    pub(crate) fn pass_on_answer(&mut self, outcome: Outcome, refused: bool) {
        let raised = self.raised.get_mut();
        let fits = |it: &Raised| outcome.status.is_none_or(|s| it.statuses.contains(&s));
        let another_fits = raised.iter().any(fits);
        for it in raised {
            let cleared = it.class == FaultClass::Suspect && another_fits && !fits(it);
            self.host
                .answer(it.finding, outcome.status, refused && !cleared);
        }
        if let Some(check) = self.unanswered.take() {
            self.host.answer(check, outcome.status, refused);
        }
    }
}
