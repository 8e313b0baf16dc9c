//! The instrumented kernels that a process is waiting for, so that a crash or a hang can be put
//! down to them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A thread beyond these waits without a word.
const SLOTS: usize = 16;

/// A part of the shared memory.
#[repr(C)]
pub struct Underway {
    slots: [AtomicU64; SLOTS],
    turns: AtomicU64,
}

/// One wait for one instrumented kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Awaited {
    /// Tells it from the next wait for the same instrumented kernel.
    turn: u64,
    pub number: u16,
    /// Else the instrumented kernel is running.
    pub is_building: bool,
}

impl Underway {
    pub fn while_waiting<R>(&self, number: u16, is_building: bool, wait: impl FnOnce() -> R) -> R {
        let turn = self.turns.fetch_add(1, Relaxed) + 1;
        let word = turn << 17 | u64::from(number) << 1 | u64::from(is_building);
        let claim = |it: &&AtomicU64| it.compare_exchange(0, word, Relaxed, Relaxed).is_ok();
        let slot = self.slots.iter().find(claim);
        let result = wait();
        slot.inspect(|it| it.store(0, Relaxed));
        result
    }

    pub fn read(&self) -> impl Iterator<Item = Awaited> {
        let words = self.slots.iter().map(|it| it.load(Relaxed));
        words.filter(|word| *word != 0).map(|word| Awaited {
            turn: word >> 17,
            number: (word >> 1) as u16,
            is_building: word & 1 == 1,
        })
    }
}
