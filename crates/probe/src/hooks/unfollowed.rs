//! Functions that are not in the call table.
//!
//! Their parameters are unknown, so the program gets a stub that only tells of each call and then
//! jumps on. Fetching one costs no check anything.

use crate::os;
use crate::runtime::{Process, routes};
use clwhy_api::{CallId, Handle};
use clwhy_model::Site;
use clwhy_model::rules::process::gap::{Gap, Scope};
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const MOST_FUNCTIONS: usize = 512;

struct Function {
    name: String,
    address: usize,
    scope: Scope,
    /// The latest process to have told of a call, since a forked child must do so again.
    told_by: AtomicUsize,
}

/// Entries are only added, and nothing waits for one, so they are safe to use in a forked child.
static FUNCTIONS: [OnceLock<Function>; MOST_FUNCTIONS] =
    [const { OnceLock::new() }; MOST_FUNCTIONS];
static USED: AtomicUsize = AtomicUsize::new(0);

/// What the program is to get in place of this function's address.
pub fn stand_in(name: &[u8], address: usize) -> usize {
    let name = String::from_utf8_lossy(name);
    let Some(scope) = Scope::of_function(&name).filter(|_| !os::is_ours(address)) else {
        return address;
    };
    let is_it = |it: &OnceLock<Function>| it.get().is_some_and(|it| it.address == address);
    let index = FUNCTIONS.iter().position(is_it).or_else(|| {
        let index = USED.fetch_add(1, Relaxed);
        let function = Function {
            name: name.into(),
            address,
            scope,
            told_by: AtomicUsize::new(0),
        };
        FUNCTIONS.get(index)?.set(function).ok().map(|()| index)
    });
    if index.is_none() {
        routes::note_blind_spot();
    }
    index.map_or(address, os::unfollowed_stub)
}

/// Returns the function that the stub with this index stands for. `return_slot` is where the
/// return address of the program's call lies.
pub extern "C" fn called(first_argument: u64, index: usize, return_slot: u64) -> usize {
    let function = FUNCTIONS[index]
        .get()
        .expect("a stub is handed out once its entry is set");
    if let Some(process) = Process::started().filter(|it| it.is_checking()) {
        let tell = || function.tell(process, Handle(first_argument), return_slot);
        if let Err(panic) = os::keeping_errno(|| catch_unwind(AssertUnwindSafe(tell))) {
            process.give_up_after(panic);
        }
    }
    function.address
}

impl Function {
    fn tell(&self, process: &Process, subject: Handle, return_slot: u64) {
        process.model.admit(self.scope, subject);
        let teller = std::ptr::from_ref(process) as usize;
        if self.told_by.swap(teller, Relaxed) != teller {
            let frames = os::unwind(return_slot).into_iter();
            let native = frames.map(|(_, address)| address).collect();
            let site = Site {
                call: CallId::clGetExtensionFunctionAddressForPlatform,
                stack: process.stacks.intern(process, native),
            };
            let gap = Gap::Function(self.name.clone(), self.scope);
            process.report_accepted(vec![(site, IncompleteCheck::Gap(gap).into())]);
        }
    }
}
