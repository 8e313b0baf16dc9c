//! The passage of one call through the model.

mod controlled;
mod injected;
mod lifetime;
mod operands;
mod recording;
mod repeat;
mod routine;
mod shortcut;
mod streak;
mod threads;
mod unfollowed;

pub use controlled::{ArgumentMemory, LaunchedKernel, Storage, source_of};
pub use lifetime::Released;
pub use repeat::Repeats;
pub use routine::Glance;
pub use threads::Claims;

use crate::failures::{Failures, Leftover};
use crate::objects::{Cache, Table};
use crate::rules::general::follows::Follows;
use crate::{Fault, FaultClass, FindingId, Host, Site, fork, host_memory, inspect, record};
use clwhy_api::{Call, CallId, Handle, Status, Words};
use operands::Operands;
use shortcut::Shortcut;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU8, AtomicU64};

/// All that is known of one process.
#[derive(Default)]
pub struct Model {
    /// Every call takes the ordinary path. Tests hold the fast paths against that.
    pub(crate) avoids_fast_paths: bool,
    pub(crate) objects: Table,
    pub(crate) accounts: crate::holdings::Accounts,
    /// Held while a rehearsal gives a command room on a device.
    pub(crate) rehearsed_room: std::sync::Mutex<()>,
    pub(crate) inquiries: inspect::Inquiries,
    pub(crate) failures: Failures,
    pub(crate) host_memory: host_memory::HostMemory,
    pub(crate) inheritance: Option<fork::Inheritance>,
    pub(crate) suspicions: crate::suspicion::Suspicions,
    pub(crate) svm_owners: crate::objects::SvmOwners,
    pub(crate) latest_build: AtomicU64,
    /// How often memory may have been written unseen, or left unwritten by a refusal.
    pub(crate) unseen_writes: AtomicU64,
    unseen: AtomicU8,
    pub(crate) hazards: crate::hazards::OfProcess,
    pub(crate) callbacks: crate::order::Callbacks,
    pub(crate) unjudged_polls: record::polls::Unjudged,
    pub(crate) latest_user_event: AtomicU64,
    streaks: streak::Streaks,
}

impl Model {
    pub fn new(avoids_fast_paths: bool) -> Self {
        Self {
            avoids_fast_paths,
            ..Self::default()
        }
    }
}

/// What came back from the driver.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The handle or pointer, for calls that return one.
    pub returned: u64,
    pub status: Option<Status>,
}

impl Outcome {
    #[inline]
    pub fn is_refusal(self, call: CallId) -> bool {
        match self.status {
            Some(status) => !status.is_success(),
            None => call == CallId::clSVMAlloc && self.returned == 0,
        }
    }
}

struct Raised {
    identity: (&'static str, u64),
    finding: FindingId,
    /// The finding that later failures are to fold under.
    root: FindingId,
    statuses: &'static [Status],
    class: FaultClass,
}

pub struct Check<'a> {
    pub(crate) model: &'a Model,
    pub(crate) cache: &'a Cache,
    pub(crate) host: &'a dyn Host,
    pub(crate) id: CallId,
    /// What the program called: not `id` while a command buffer's command is looked at.
    pub(crate) called: CallId,
    pub(crate) words: &'a Words,
    pub(crate) operands: Operands,
    /// The call blocks, and a user event held it back when it began.
    pub(crate) began_gated: Cell<bool>,
    /// The call blocks, and launches were running when it began.
    pub(crate) waiting_since: Cell<Option<std::time::Duration>>,
    /// Of the image that the call is to create.
    pub(crate) new_image_bytes: Cell<Option<u64>>,
    /// An instrumented kernel runs in place of the kernel, and has shadow memory for the arguments
    /// of these bits.
    pub(crate) checked_inside: Cell<Option<u64>>,
    refusal: Option<Outcome>,
    quiet: bool,
    /// The subject lost a reference before the driver saw the call.
    released: bool,
    shortcut: Option<Shortcut>,
    /// Of a launch that is to be remembered if it turns out to be in order.
    launch_key: Option<u64>,
    raised: RefCell<Vec<Raised>>,
    doubted: RefCell<Vec<FindingId>>,
}

impl<'a> Check<'a> {
    #[inline]
    pub fn new(
        model: &'a Model,
        cache: &'a Cache,
        host: &'a dyn Host,
        id: CallId,
        words: &'a Words,
    ) -> Self {
        Self {
            model,
            cache,
            host,
            id,
            called: id,
            words,
            operands: Operands::default(),
            began_gated: Cell::new(false),
            waiting_since: Cell::new(None),
            new_image_bytes: Cell::new(None),
            checked_inside: Cell::new(None),
            refusal: None,
            quiet: false,
            released: false,
            shortcut: None,
            launch_key: None,
            raised: RefCell::default(),
            doubted: RefCell::default(),
        }
    }

    /// Reports what is wrong with the call, before the driver can crash on it.
    ///
    /// A `nested` call, made while another is in progress, may be the driver's own and may use
    /// objects that do not exist yet. It is only explained if it fails.
    #[inline(never)]
    pub fn before(&mut self, nested: bool) {
        self.quiet = nested;
        if threads::needs_kernel_alone(self.id) {
            let kernel = Handle(self.words[0]);
            self.model
                .take_kernel(self.cache, self.host, self.id, kernel);
        }
        self.inspect();
        threads::launching(self);
        fork::inspect(self);
        host_memory::before(self);
        self.released = record::anticipate(self);
    }

    #[inline]
    pub fn after(&mut self, outcome: Outcome) {
        let refused = outcome.is_refusal(self.id);
        match self.shortcut.take().filter(|_| !refused) {
            Some(shortcut) => self.end_shortcut(shortcut),
            None => self.end(outcome, refused),
        }
        if self.found_fault() || !self.doubted.get_mut().is_empty() {
            self.pass_on_answer(outcome, refused);
        } else if let Some(key) = self.launch_key.filter(|_| !refused) {
            self.remember_launch(key);
        }
    }

    #[inline(never)]
    fn end(&mut self, outcome: Outcome, refused: bool) {
        record::waits::conclude(self, outcome);
        if refused {
            self.explain(outcome);
        } else {
            record::success(self, outcome);
            inspect::accepted(self);
        }
        host_memory::after(self, outcome);
        self.model.streaks.end();
    }

    #[cold]
    fn pass_on_answer(&mut self, outcome: Outcome, refused: bool) {
        let raised = self.raised.get_mut();
        let fits = |it: &Raised| outcome.status.is_none_or(|s| it.statuses.contains(&s));
        let another_fits = raised.iter().any(fits);
        for it in raised {
            let cleared = it.class == FaultClass::Suspect && another_fits && !fits(it);
            self.host
                .answer(it.finding, outcome.status, refused && !cleared);
        }
        for doubt in self.doubted.get_mut() {
            self.host.answer(*doubt, outcome.status, refused);
        }
    }

    fn inspect(&mut self) {
        self.operands = self.resolve_operands();
        inspect::call(self, self.call());
    }

    /// Runs the checks again, now with those that cost more or that only a refusal can confirm.
    fn explain(&mut self, outcome: Outcome) {
        if let Some(object) = self.subject().filter(|_| self.released) {
            object.retain();
        }
        (self.refusal, self.quiet) = (Some(outcome), false);
        self.inspect();
        if !self.is_explained() {
            inspect::unexplained(self, outcome.status);
        }
        if let Some(root) = self.root() {
            record::failure(self, outcome, root);
        }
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

    pub(crate) fn root(&self) -> Option<FindingId> {
        self.raised.borrow().first().map(|it| it.root)
    }

    /// An extension's call comes as its core call, if it has one.
    pub(crate) fn call(&self) -> Call {
        Call::decode(self.id.core(), self.words)
    }

    /// For a `match` that names few calls, and that every call passes.
    #[inline(always)]
    pub(crate) fn call_in_line(&self) -> Call {
        Call::decode_in_line(self.id.core(), self.words)
    }

    #[inline]
    pub(crate) fn site(&self) -> Site {
        let stack = self.host.stack();
        Site {
            call: self.called,
            stack,
        }
    }

    pub(crate) fn full_site(&self) -> Site {
        let stack = self.host.full_stack();
        Site {
            call: self.called,
            stack,
        }
    }

    pub(crate) fn refused(&self) -> bool {
        self.refusal.is_some()
    }

    /// The status that the driver refused the call with.
    pub(crate) fn status(&self) -> Option<Status> {
        self.refusal?.status
    }

    pub(crate) fn refused_with(&self, status: Status) -> bool {
        self.status() == Some(status)
    }

    /// What a refused call returned: `clLinkProgram` returns a program that holds the log.
    pub(crate) fn returned(&self) -> u64 {
        self.refusal.map_or(0, |outcome| outcome.returned)
    }

    /// Reports the fault, if there is one. Returns whether all is well.
    #[inline]
    pub(crate) fn require(&self, verdict: Result<(), impl Into<Fault>>) -> bool {
        verdict.map_err(|fault| self.raise(fault)).is_ok()
    }

    /// Like [`Self::require`], for conditions that extensions and newer versions relax: only the
    /// driver's refusal shows that they apply here.
    #[inline]
    pub(crate) fn explain_by<F: Into<Fault>>(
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
        if self.quiet
            || self
                .raised
                .borrow()
                .iter()
                .any(|it| it.identity == identity)
        {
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

    pub(crate) fn doubt(&self, build: &crate::Build, doubt: crate::Doubt) {
        if !self.quiet {
            let doubt = self.host.doubt(self.site(), build, doubt);
            self.doubted.borrow_mut().push(doubt);
        }
    }

    /// Whether the call is so wrong that what its command touches is in doubt.
    pub(crate) fn found_error(&self) -> bool {
        let is_error = |it: &Raised| matches!(it.class, FaultClass::Wrong | FaultClass::Forbidden);
        self.raised.borrow().iter().any(is_error)
    }

    pub(crate) fn found_fault(&self) -> bool {
        !self.raised.borrow().is_empty()
    }
}
