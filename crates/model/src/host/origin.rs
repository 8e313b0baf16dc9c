//! Where a call comes from.

use crate::{Site, StackId, ThreadId};
use clwhy_api::{CallId, Handle};

/// The stack and the thread of the call in progress.
pub trait CallOrigin {
    /// The stack of the call, at little cost.
    fn stack(&self) -> StackId;

    /// The stack of the call with a script's frames too, if the interpreter's lock is safe to take.
    fn stack_with_script(&self) -> StackId;

    /// The stack of the call with a script's frames too, whatever that costs.
    fn full_stack(&self) -> StackId;

    /// The place of a watchpoint's hit.
    fn stack_at(&self, instruction: u64) -> StackId;

    /// Copies a stack of the process that lies so many forks back.
    fn inherit_stack(&self, forks: usize, stack: StackId) -> StackId;

    /// Whether this call comes from a driver, or from a callback that one runs.
    fn is_called_by_driver(&self) -> bool;

    fn thread(&self) -> ThreadId;

    /// The call that a thread is in just now, if `wanted` says yes to it and its first argument.
    fn call_in_progress(
        &self,
        thread: ThreadId,
        wanted: &dyn Fn(CallId, Handle) -> bool,
    ) -> Option<Site>;
}
