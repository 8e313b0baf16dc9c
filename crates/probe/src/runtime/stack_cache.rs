//! A thread's memory of the stacks that its calls came from.
//!
//! Unwinding takes microseconds, but programs call from the same places again and again. So each
//! thread remembers where on its stack the return addresses lay: if they all still lie there, it is
//! the same stack.

use super::process::Process;
use crate::arch::{Caller, NativeFrame};
use crate::os;
use clwhy_model::StackId;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// How many stacks are remembered that end in the same call at the same depth.
const WAYS: usize = 32;
const LATEST: usize = 256;
const MOST_CACHED: usize = 4096;
/// Frames that are further apart lie on different stacks, and the other may be gone later.
const LARGEST_FRAME: u64 = 8 << 20;

struct Cached {
    /// The innermost frame.
    key: NativeFrame,
    callers: Box<[NativeFrame]>,
    id: StackId,
}

#[derive(Default)]
pub struct StackCache {
    all: RefCell<FxHashMap<NativeFrame, Vec<Rc<Cached>>>>,
    latest: RefCell<Latest>,
}

/// For each few keys, the stack that was found last.
struct Latest([Option<Rc<Cached>>; LATEST]);

impl Default for Latest {
    fn default() -> Self {
        Self([const { None }; LATEST])
    }
}

fn place_of(key: NativeFrame) -> usize {
    (key.return_address ^ key.slot >> 4) as usize % LATEST
}

impl Cached {
    #[inline(always)]
    fn is_current(&self) -> bool {
        self.callers.iter().all(is_intact)
    }
}

fn is_intact(frame: &NativeFrame) -> bool {
    // SAFETY: the frame lies on this thread's stack, above those that were just found to match.
    unsafe { frame.is_intact() }
}

impl StackCache {
    #[inline(always)]
    pub fn capture(&self, process: &Process, caller: &Caller) -> StackId {
        let key = caller.frame();
        if let Some(latest) = &self.latest.borrow().0[place_of(key)]
            && latest.key == key
            && latest.is_current()
        {
            return latest.id;
        }
        self.search(process, key)
    }

    #[inline(never)]
    fn search(&self, process: &Process, key: NativeFrame) -> StackId {
        let Some(cached) = self.find(key) else {
            return self.unwind(process, key);
        };
        self.latest.borrow_mut().0[place_of(key)].insert(cached).id
    }

    fn find(&self, key: NativeFrame) -> Option<Rc<Cached>> {
        self.all
            .borrow()
            .get(&key)?
            .iter()
            .find(|it| it.is_current())
            .cloned()
    }

    /// The frame that `address` lies in, on the stack that was captured for this call.
    pub fn frame_holding(&self, caller: &Caller, address: u64) -> Option<NativeFrame> {
        if address <= caller.frame().slot {
            return None;
        }
        let current = self.find(caller.frame())?;
        current
            .callers
            .iter()
            .find(|it| it.end() > address)
            .copied()
    }

    #[cold]
    fn unwind(&self, process: &Process, key: NativeFrame) -> StackId {
        let mut frames = os::unwind(key);
        if frames.is_empty() {
            frames.push(key);
        }
        let id = process.intern_stack(frames.iter().map(|it| it.return_address).collect());

        let on_this_stack =
            |pair: &&[NativeFrame]| pair[1].end().wrapping_sub(pair[0].end()) < LARGEST_FRAME;
        let callers = frames.windows(2).take_while(on_this_stack);
        let callers = callers.map(|pair| pair[1]);
        // Nothing would show that such a frame has changed.
        if !callers.clone().all(NativeFrame::has_slot) {
            return id;
        }
        let callers = callers.take_while(is_intact).collect();
        let mut cache = self.all.borrow_mut();
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        let ways = cache.entry(key).or_default();
        ways.truncate(WAYS - 1);

        ways.insert(0, Rc::new(Cached { key, callers, id }));
        self.latest.borrow_mut().0[place_of(key)] = Some(ways[0].clone());
        id
    }

    pub fn clear(&self) {
        self.all.take();
        self.latest.take();
    }
}
