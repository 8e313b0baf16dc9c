//! How the checks of a call end.

use super::Check;
use crate::Fault;
use crate::state::objects::{Context, DeviceFacts, Object, Queue, Ref, Typed};
use clwhy_api::{Handle, Status};

/// Why the checks of a call, or of one of its arguments, go no further.
#[derive(Debug)]
pub enum Stop {
    /// A rule is broken. Whoever gets this raises it, through `Check::require`.
    Fault(Fault),
    /// The call is at fault, and that has been raised or folded under an earlier failure.
    Reported,
    /// The rules that remain are not about such a call.
    NotApplicable,
    /// What they need cannot be read from the program's memory, the driver or the model.
    Unreadable,
}

/// A rule's `check(…)?` ends a function of this type with its fault.
pub type Checked<T = ()> = Result<T, Stop>;

impl<F: Into<Fault>> From<F> for Stop {
    #[cold]
    #[inline(never)]
    fn from(fault: F) -> Self {
        Self::Fault(fault.into())
    }
}

/// Goes on only if the rules that remain are about such a call.
#[inline]
pub fn only_if(applies: bool) -> Checked {
    match applies {
        true => Ok(()),
        false => Err(Stop::NotApplicable),
    }
}

/// Says what it means that a value is missing.
pub trait OrStop<T> {
    fn or_unreadable(self) -> Checked<T>;
    fn or_not_applicable(self) -> Checked<T>;
}

impl<T> OrStop<T> for Option<T> {
    #[inline]
    fn or_unreadable(self) -> Checked<T> {
        self.ok_or(Stop::Unreadable)
    }

    #[inline]
    fn or_not_applicable(self) -> Checked<T> {
        self.ok_or(Stop::NotApplicable)
    }
}

/// What checks cannot do without. An object is missing if it was reported, or was never seen.
impl Check<'_> {
    #[inline]
    pub(crate) fn operand<T: Typed>(&self, handle: Handle) -> Checked<Ref<'_, T>> {
        self.get(handle).or_unreadable()
    }

    #[inline]
    pub(crate) fn subject_as<T: Typed>(&self) -> Checked<Ref<'_, T>> {
        self.subject().and_then(Object::typed).or_unreadable()
    }

    #[inline]
    pub(crate) fn known_context(&self) -> Checked<Ref<'_, Context>> {
        self.context().or_unreadable()
    }

    #[inline]
    pub(crate) fn queue_device(&self) -> Checked<&DeviceFacts> {
        let queue = self.subject_as::<Queue>()?;
        queue.device(self.host).or_unreadable()
    }

    /// For the rules that only explain a refusal.
    #[inline]
    pub(crate) fn refusal_status(&self) -> Checked<Status> {
        self.status().or_not_applicable()
    }
}
