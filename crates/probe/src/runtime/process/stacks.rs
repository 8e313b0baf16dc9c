//! Every stack of the process so far, interned in shared memory.

use super::Process;
use crate::runtime::python::{CodePosition, Python};
use clwhy_channel::{ScriptFrame, Stack};
use clwhy_model::{StackId, lock};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};
use std::sync::Mutex;

type Table<Key> = Mutex<FxHashMap<Key, StackId>>;

#[derive(Default)]
pub(super) struct Stacks {
    native: Table<Vec<u64>>,
    scripted: Table<(StackId, Vec<CodePosition>)>,
    /// The same stacks, by a hash of their steps.
    stepped: Table<u64>,
    /// Those whose script frames were read as text.
    traced_back: Table<(StackId, Vec<ScriptFrame>)>,
    /// By the number of forks since.
    inherited: Table<(usize, StackId)>,
}

/// No lock is held during `make`, which may wait for the dynamic linker or the interpreter.
fn intern<Key: Eq + Hash>(
    table: &Table<Key>,
    key: Key,
    make: impl FnOnce(&Key) -> Option<StackId>,
) -> Option<StackId> {
    if let Some(id) = lock(table).get(&key) {
        return Some(*id);
    }
    make(&key).inspect(|id| _ = lock(table).insert(key, *id))
}

impl Process {
    /// None if the shared memory is full.
    fn add_stack(&self, native: Vec<u64>, script: Vec<ScriptFrame>) -> Option<StackId> {
        Some(self.shared.add_stack(&Stack { native, script }))
            .filter(|it| *it != StackId::default())
    }

    pub fn intern_stack(&self, return_addresses: Vec<u64>) -> StackId {
        let add = |native: &Vec<u64>| {
            self.link.update_modules();
            self.add_stack(native.clone(), Vec::new())
        };
        intern(&self.stacks.native, return_addresses, add).unwrap_or_default()
    }

    /// The native stack together with the interpreter's frames.
    pub fn stack_with_script(&self, native: StackId, python: &Python) -> StackId {
        let mut hasher = FxHasher::default();
        hasher.write_u32(native.0);
        python.steps(|position| position.iter().for_each(|it| hasher.write_u64(*it)));
        let by_lines = |_: &u64| self.stack_with_lines(native, python);
        intern(&self.stacks.stepped, hasher.finish(), by_lines).unwrap_or(native)
    }

    #[cold]
    fn stack_with_lines(&self, native: StackId, python: &Python) -> Option<StackId> {
        intern(&self.stacks.scripted, (native, python.lines()), |key| {
            self.add_stack(self.shared.stack(native).native, python.describe(&key.1))
        })
    }

    pub fn stack_with_traceback(&self, native: StackId, script: Vec<ScriptFrame>) -> StackId {
        let id = intern(&self.stacks.traced_back, (native, script), |key| {
            self.add_stack(self.shared.stack(native).native, key.1.clone())
        });
        id.unwrap_or(native)
    }

    /// An ancestor's shared memory is still mapped here.
    pub fn inherit_stack(&self, forks: usize, stack: StackId) -> StackId {
        let ancestor = std::iter::successors(Some(self), |it| it.before_fork).nth(forks);
        let copy = || ancestor.map(|it| self.shared.add_stack(&it.shared.stack(stack)));
        let mut inherited = lock(&self.stacks.inherited);
        *(inherited.entry((forks, stack))).or_insert_with(|| copy().unwrap_or_default())
    }
}
