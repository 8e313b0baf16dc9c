//! What the layers above are told by the functions that stand in for the system's. The calls are
//! bound when the probe is compiled, through [`interpose`](super::interpose).

use crate::arch::ReturnSlot;
use clwhy_api::CallId;
use clwhy_channel::crash::CrashRecord;
use clwhy_model::Release;
use std::ops::Range;

/// Calls its argument with the place for the record, if this process has one.
pub type CrashObserver = fn(&dyn Fn(&CrashRecord));

pub trait ProcessObserver {
    type Heap: HeapObserver;

    /// The program has looked up `name` in `library`, a loader, and would get `address`. Returns
    /// what it is to get instead. `functions` looks others up there, and gives 0 for a missing one.
    fn looked_up(
        library: usize,
        name: &str,
        address: usize,
        functions: &dyn Fn(CallId) -> usize,
    ) -> Option<usize>;

    /// After the program's `atexit` handlers and the destructors of its executable. Those of its
    /// libraries have run too, if [`EXITS_LAST`](super::EXITS_LAST).
    fn exiting();

    /// Some of the program's calls have passed before the probe came, or else will pass unseen.
    #[cfg(windows)]
    fn missed_calls(were_early: bool);

    /// The program has started a child that the probe could not get into.
    #[cfg(windows)]
    fn could_not_enter(run: &std::path::Path, child: &std::path::Path);
}

/// These run within `malloc` and `free`, in every process of a run.
pub trait HeapObserver {
    type Block;
    /// The size below which [`Self::forget_tiny`] serves.
    #[cfg(unix)]
    const TINY_LIMIT: u64;

    fn ignores(size: u64, caller: ReturnSlot) -> bool;
    /// Returns `start`, so that it can be a tail call.
    fn allocated(start: u64, size: u64, caller: ReturnSlot) -> u64;
    /// False if the release must go through [`Self::releasing`] after all.
    #[cfg(unix)]
    fn forget_tiny(start: u64) -> bool;
    /// Before the allocator can give the address to another thread.
    fn releasing(start: u64, by: Release, caller: ReturnSlot) -> Option<Self::Block>;
    /// The block was not released after all.
    fn restore(block: Self::Block);
    /// None if the new size is unknown.
    fn resized(start: u64, size: Option<u64>);
    fn unmapping(range: Range<u64>, caller: ReturnSlot);
}
