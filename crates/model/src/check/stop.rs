//! How the checks of a call end.

use crate::Fault;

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
    #[inline]
    fn from(fault: F) -> Self {
        Self::Fault(fault.into())
    }
}
