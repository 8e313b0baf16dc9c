//! Call stacks, interned in shared memory.
//!
//! Unwinding takes microseconds, but programs call from the same places again and again. So each
//! thread remembers where on its stack the return addresses lay: if they all still lie there, it is
//! the same stack.

use crate::os::{self, Caller};
use crate::runtime::Process;
use crate::runtime::python::{Position, Python};
use clwhy_api::Address;
use clwhy_channel::{ScriptFrame, Stack};
use clwhy_model::{Frame, StackId, lock};
use rustc_hash::{FxHashMap, FxHasher};
use std::cell::RefCell;
use std::hash::Hasher;
use std::rc::Rc;
use std::sync::Mutex;

/// How many stacks are remembered that end in the same call at the same depth.
const WAYS: usize = 32;
const LATEST: usize = 256;
const MOST_CACHED: usize = 4096;
/// Frames that are further apart lie on different stacks, and the other may be gone later.
const LARGEST_FRAME: u64 = 8 << 20;

/// Every stack of the process so far.
#[derive(Default)]
pub struct Stacks {
    native: Mutex<FxHashMap<Vec<u64>, StackId>>,
    scripted: Mutex<FxHashMap<(StackId, Vec<Position>), StackId>>,
    /// The same stacks, by a hash of their steps.
    stepped: Mutex<FxHashMap<u64, StackId>>,
    /// Those whose script frames were read as text.
    spelled: Mutex<FxHashMap<(StackId, Vec<ScriptFrame>), StackId>>,
}

struct Cached {
    key: Key,
    /// Places on the stack, and the return address at each.
    slots: Box<[(u64, u64)]>,
    id: StackId,
}

#[derive(Default)]
pub struct StackCache {
    all: RefCell<FxHashMap<Key, Vec<Rc<Cached>>>>,
    latest: RefCell<Latest>,
}

/// Where the innermost return address lies, and that address.
type Key = (u64, u64);

/// For each few keys, the stack that was found last.
struct Latest([Option<Rc<Cached>>; LATEST]);

impl Default for Latest {
    fn default() -> Self {
        Self([const { None }; LATEST])
    }
}

fn place_of((slot, address): Key) -> usize {
    (address ^ slot >> 4) as usize % LATEST
}

impl Cached {
    #[inline(always)]
    fn is_current(&self) -> bool {
        self.slots.iter().all(still_holds)
    }
}

fn still_holds(&(slot, address): &(u64, u64)) -> bool {
    // SAFETY: the slot lies on this thread's stack, above the frames that were just found to match.
    unsafe { (slot as *const u64).read_volatile() == address }
}

impl StackCache {
    #[inline(always)]
    pub fn capture(&self, process: &Process, caller: &Caller) -> StackId {
        let key = (caller.return_slot(), caller.return_address);
        if let Some(latest) = &self.latest.borrow().0[place_of(key)]
            && latest.key == key
            && latest.is_current()
        {
            return latest.id;
        }
        self.search(process, key)
    }

    #[inline(never)]
    fn search(&self, process: &Process, key: Key) -> StackId {
        let Some(cached) = self.find(key) else {
            return self.unwind(process, key);
        };
        self.latest.borrow_mut().0[place_of(key)].insert(cached).id
    }

    fn find(&self, key: Key) -> Option<Rc<Cached>> {
        self.all
            .borrow()
            .get(&key)?
            .iter()
            .find(|it| it.is_current())
            .cloned()
    }

    /// The frame that `address` lies in, on the stack that was captured for this call.
    pub fn frame_holding(&self, caller: &Caller, address: u64) -> Option<Frame> {
        (address > caller.return_slot()).then_some(())?;
        let current = self.find((caller.return_slot(), caller.return_address))?;
        let &(slot, return_address) = current.slots.iter().find(|(slot, _)| *slot > address)?;
        Some(Frame {
            slot: Address(slot),
            return_address,
        })
    }

    #[cold]
    fn unwind(&self, process: &Process, first: Key) -> StackId {
        let mut frames = os::unwind(first.0);
        if frames.is_empty() {
            frames.push(first);
        }
        let id = process.stacks.intern(
            process,
            frames.iter().map(|(_, address)| *address).collect(),
        );

        let on_this_stack = |pair: &&[(u64, u64)]| {
            pair[1].0.wrapping_sub(pair[0].0) < LARGEST_FRAME && still_holds(&pair[1])
        };
        let slots = frames
            .windows(2)
            .take_while(on_this_stack)
            .map(|pair| pair[1])
            .collect();
        let mut cache = self.all.borrow_mut();
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        let ways = cache.entry(first).or_default();
        ways.truncate(WAYS - 1);
        let key = first;
        ways.insert(0, Rc::new(Cached { key, slots, id }));
        self.latest.borrow_mut().0[place_of(key)] = Some(ways[0].clone());
        id
    }

    pub fn clear(&self) {
        self.all.take();
        self.latest.take();
    }
}

impl Stacks {
    pub fn intern(&self, process: &Process, native: Vec<u64>) -> StackId {
        if let Some(id) = lock(&self.native).get(&native) {
            return *id;
        }
        process.link.update_modules();
        let stack = Stack {
            native,
            script: Vec::new(),
        };
        let id = process.shared.add_stack(&stack);
        if id != StackId::default() {
            lock(&self.native).insert(stack.native, id);
        }
        id
    }

    /// The native stack together with the interpreter's frames.
    pub fn with_script(&self, process: &Process, native: StackId, python: &Python) -> StackId {
        let mut hasher = FxHasher::default();
        hasher.write_u32(native.0);
        python.steps(|position| position.iter().for_each(|it| hasher.write_u64(*it)));
        let key = hasher.finish();
        if let Some(id) = lock(&self.stepped).get(&key) {
            return *id;
        }
        let id = self.with_lines(process, native, python);
        id.inspect(|id| _ = lock(&self.stepped).insert(key, *id))
            .unwrap_or(native)
    }

    pub fn with_frames(
        &self,
        process: &Process,
        native: StackId,
        script: Vec<ScriptFrame>,
    ) -> StackId {
        let key = (native, script);
        if let Some(id) = lock(&self.spelled).get(&key) {
            return *id;
        }
        let id = process.shared.add_stack(&Stack {
            script: key.1.clone(),
            ..process.shared.stack(native)
        });
        if id == StackId::default() {
            return native;
        }
        lock(&self.spelled).insert(key, id);
        id
    }

    #[cold]
    fn with_lines(&self, process: &Process, native: StackId, python: &Python) -> Option<StackId> {
        let key = (native, python.lines());
        if let Some(id) = lock(&self.scripted).get(&key) {
            return Some(*id);
        }
        let stack = Stack {
            script: python.describe(&key.1),
            ..process.shared.stack(native)
        };
        let id = Some(process.shared.add_stack(&stack)).filter(|it| *it != StackId::default())?;
        lock(&self.scripted).insert(key, id);
        Some(id)
    }
}
