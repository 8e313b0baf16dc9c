//! Functions that are not in the call table.
//!
//! Their parameters are unknown, so the program gets a stub that only tells of each call and then
//! jumps on. Fetching one costs no check anything.

use crate::arch::{self, Caller, NativeFrame};
use crate::os;
use crate::runtime::{Process, report_accepted, routes};
use clwhy_api::CallId;
use clwhy_model::Site;
use clwhy_model::rules::process::gap::{Gap, GapScope};
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

const MOST_FUNCTIONS: usize = 512;

struct Unfollowed {
    name: Arc<str>,
    address: usize,
    scope: GapScope,
    /// The latest process to have told of a call, since a forked child must do so again.
    told_by: AtomicUsize,
}

/// Entries are only added, and nothing waits for one, so they are safe to use in a forked child.
static FUNCTIONS: [OnceLock<Unfollowed>; MOST_FUNCTIONS] =
    [const { OnceLock::new() }; MOST_FUNCTIONS];
static USED: AtomicUsize = AtomicUsize::new(0);

/// What the program is to get in place of this function's address.
pub fn stand_in(name: &str, address: usize) -> usize {
    let Some(scope) = GapScope::of_function(name).filter(|_| !os::is_ours(address)) else {
        return address;
    };
    let is_it = |it: &OnceLock<Unfollowed>| it.get().is_some_and(|it| it.address == address);
    let index = FUNCTIONS.iter().position(is_it).or_else(|| {
        let index = USED.fetch_add(1, Relaxed);
        let function = Unfollowed {
            name: name.into(),
            address,
            scope,
            told_by: AtomicUsize::new(0),
        };
        FUNCTIONS.get(index)?.set(function).ok().map(|()| index)
    });
    if index.is_none() {
        routes::note_unhooked_function();
    }
    index.map_or(address, |index| {
        arch::numbered_stub!(MOST_FUNCTIONS / 256, 256, pass, index)
    })
}

arch::detour!(fn pass => called);

/// Returns the function that the stub stands for.
extern "C" fn called(caller: &mut Caller) -> usize {
    let function = FUNCTIONS[caller.selector as usize]
        .get()
        .expect("a stub is handed out once its entry is set");
    if let Some(process) = Process::checking() {
        process.guard(|| function.tell(process, caller.first_words(), caller.frame()));
    }
    function.address
}

impl Unfollowed {
    fn tell(&self, process: &Process, words: &[u64; 6], caller: NativeFrame) {
        process.model.admit_function(&self.name, self.scope, words);
        let teller = std::ptr::from_ref(process) as usize;
        if self.told_by.swap(teller, Relaxed) != teller {
            let frames = os::unwind(caller).into_iter();
            let native = frames.map(|it| it.return_address).collect();
            let site = Site {
                call: CallId::clGetExtensionFunctionAddressForPlatform,
                stack: process.intern_stack(native),
            };
            let gap = Gap::Function(self.name.to_string(), self.scope);
            report_accepted(process, vec![(site, IncompleteCheck::Gap(gap).into())]);
        }
    }
}
