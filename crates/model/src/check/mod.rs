//! What the checks of one call work with: the call, the model, the host, and what was found so far.

mod deferred;
mod host;
mod new_memory;
mod raise;
mod stop;

use crate::state::region::{Fingerprint, Region};
use clwhy_launch::NdRange;
pub use host::{Host, Reporter, SkippedCheck};
pub use stop::{Checked, OrStop, Stop, only_if};

use crate::host::{Driver, ProgramMemory, Queryable};
use crate::state::call::Invocation;
use crate::state::objects::{Device, DeviceFacts, Lookups, Object};
use crate::{FindingId, Model, Site};
use clwhy_api::{CallId, Handle, Words};
use raise::Raised;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

pub struct Check<'a> {
    pub(crate) call: Invocation<'a>,
    pub(crate) model: &'a Model,
    pub(crate) cache: &'a Lookups,
    pub(crate) host: &'a dyn Host,
    pub(crate) notes: Notes,
    /// Nothing is raised for now.
    pub(crate) quiet: bool,
    raised: RefCell<Vec<Raised>>,
    /// The deferred check of an argument, which has yet to hear what the driver answered.
    unanswered: Cell<Option<FindingId>>,
}

/// What one step of a call's passage leaves for a later one.
#[derive(Default)]
pub struct Notes {
    /// The command's source, which has just been found unchanged since an earlier command.
    pub unchanged_source: Cell<Option<(Region, Fingerprint)>>,
    /// Of a launch, once it has been read.
    pub range: Cell<Option<NdRange>>,
    /// The call blocks, and a user event held it back when it began.
    pub began_behind_user_event: Cell<bool>,
    /// The call blocks, and launches were running when it began.
    pub waiting_since: Cell<Option<std::time::Duration>>,
    /// Of the image that the call is to create.
    pub new_image_bytes: Cell<Option<u64>>,
    /// An instrumented kernel runs, and has shadow memory for the arguments of these bits.
    pub checked_inside: Cell<Option<u64>>,
}

impl Notes {
    pub(crate) fn device_checks_unwritten(&self, argument: u32) -> bool {
        let mask = self.checked_inside.get().unwrap_or_default();
        mask & 1u64.unbounded_shl(argument) != 0
    }
}

impl<'a> std::ops::Deref for Check<'a> {
    type Target = Invocation<'a>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.call
    }
}

impl<'a> Check<'a> {
    #[inline(always)]
    pub(crate) fn new(
        model: &'a Model,
        cache: &'a Lookups,
        host: &'a dyn Host,
        call: Invocation<'a>,
    ) -> Self {
        Self {
            call,
            model,
            cache,
            host,
            notes: Notes::default(),
            quiet: false,
            raised: RefCell::default(),
            unanswered: Cell::new(None),
        }
    }

    /// Lends `work` a check of the command that this call records. What it finds, it finds here.
    pub(crate) fn of_recorded(&self, id: CallId, words: &Words, work: impl FnOnce(&mut Check)) {
        let call = Invocation {
            called: self.id,
            refusal: self.refusal,
            ..Invocation::new(id, words)
        };
        let mut check = Check::new(self.model, self.cache, self.host, call);
        check.quiet = self.quiet;
        check.raised.swap(&self.raised);
        work(&mut check);
        check.raised.swap(&self.raised);
    }

    #[inline]
    pub(crate) fn site(&self) -> Site {
        let (call, stack) = (self.called, self.host.stack());
        Site { call, stack }
    }

    pub fn full_site(&self) -> Site {
        let (call, stack) = (self.called, self.host.full_stack());
        Site { call, stack }
    }

    #[inline(always)]
    pub fn memory(&self) -> &'a dyn ProgramMemory {
        self.host
    }

    pub(crate) fn ask(&self, object: Handle) -> Queryable<'a> {
        <dyn Driver>::ask(self.host, object)
    }

    /// The latest object with this handle, live or released.
    #[inline]
    pub(crate) fn object(&self, handle: Handle) -> Option<Arc<Object>> {
        self.model.objects.get(self.cache, handle)
    }

    /// The device of the call's queue, or the one that it names, or else those of its context.
    pub(crate) fn devices(&self) -> impl Iterator<Item = &DeviceFacts> {
        let of_queue = self.queue().and_then(|queue| queue.device(self.host));
        let one = of_queue.or_else(|| Some(self.first::<Device>()?.facts(self.host)));
        let context = if one.is_none() { self.context() } else { None };
        one.into_iter()
            .chain(context.into_iter().flat_map(|it| it.devices(self.host)))
    }
}
