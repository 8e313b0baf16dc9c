//! The memory that the program holds, and the devices that have had to find room for it.
//!
//! Drivers put off a buffer's allocation until a command uses it. So an [`Allocation`] counts as
//! *created* for every device of its context, and as *committed* on each device that has used it.
//! An [`Account`] keeps those sums. A command whose memory is committed only reads one word for each.

mod account;
mod allocation;
mod demand;

pub use account::{Account, Accounts};
pub use allocation::Allocation;
pub use demand::Demand;

use crate::Check;
use crate::objects::{Layout, Memory};
use crate::record::touches::Enqueued;
use clwhy_api::constants::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR};
use clwhy_api::queries::CL_MEM_SIZE;
use clwhy_api::{CallId, Handle};
use std::sync::Arc;

/// Opens the allocation of a new memory object that does not borrow another's bytes.
pub fn created(check: &Check, handle: Handle, memory: &mut Memory) {
    let size = match &memory.layout {
        Layout::Buffer { size } => Some(*size),
        Layout::Image(image) => Some(image.bytes()),
        Layout::Pipe => check.host.ask(handle).number(CL_MEM_SIZE),
        Layout::SubBuffer(_) => None,
    };
    let on_host = memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR) != 0;
    memory.allocation = size.map(|size| Allocation::open(check, memory.noun(), size, on_host));
    if let Some(allocation) = &memory.allocation
        && crate::rehearsal::commits_at_creation(check, memory.flags)
        && let Some(account) = check.account()
    {
        allocation.commit(account);
    }
}

/// Shared virtual memory has an address from the start, so drivers allocate it at once.
pub fn svm_created(check: &Check, size: u64) -> Arc<Allocation> {
    let on_host = check.id == CallId::clHostMemAllocINTEL;
    let allocation = Allocation::open(check, "SVM block", size, on_host);
    if let Some(account) = check.account().filter(|_| !on_host) {
        allocation.commit(account);
    }
    allocation
}

/// The driver has accepted a command, and so has found room for all that it uses.
pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    if let Some(account) = check.account() {
        demand::for_each_use(check, enqueued.touches, |it| _ = it.commit(account));
    }
}
