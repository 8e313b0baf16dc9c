//! The part of the shared memory that tells what blocked threads wait for.

use clwhy_model::Wait;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};

const WAIT_WORDS: usize = 63;
const USER_EVENTS: usize = 4096;

/// Only its own thread writes to it.
#[repr(C)]
pub struct WaitRecord {
    /// Odd during a wait, and different for each. The words change only while it is even.
    turn: AtomicU64,
    words: [AtomicU64; WAIT_WORDS],
}

impl WaitRecord {
    pub fn begin(&self, wait: &Wait) {
        self.end();
        let mut bytes = [0; WAIT_WORDS * 8];
        let mut encode = |wait: &Wait| postcard::to_slice(wait, &mut bytes).map(|it| it.len());
        // Only the names of kernels can be too long.
        let Ok(length) = encode(wait).or_else(|_| encode(&wait.without_names())) else {
            return;
        };
        fence(Release);
        let (words, _) = bytes[..length.next_multiple_of(8)].as_chunks();
        for (slot, word) in self.words.iter().zip(words) {
            slot.store(u64::from_ne_bytes(*word), Relaxed);
        }
        self.turn.store(self.turn.load(Relaxed) | 1, Release);
    }

    pub fn end(&self) {
        let turn = self.turn.load(Relaxed);
        self.turn.store(turn.wrapping_add(turn & 1), Relaxed);
    }

    fn turn(&self) -> Option<u64> {
        Some(self.turn.load(Acquire)).filter(|turn| turn & 1 != 0)
    }

    /// The wait in progress, with a number that tells it from all others of its thread.
    pub fn read(&self) -> Option<(u64, Wait)> {
        let turn = self.turn()?;
        let words = self.words.each_ref().map(|it| it.load(Relaxed));
        fence(Acquire);
        if self.turn() != Some(turn) {
            return None;
        }
        let bytes = words.map(u64::to_ne_bytes);
        Some((turn, postcard::from_bytes(bytes.as_flattened()).ok()?))
    }
}

/// The user events that have a status. Several share a slot, which keeps the highest number.
#[repr(C)]
pub struct UserEvents([AtomicU64; USER_EVENTS]);

impl UserEvents {
    pub fn note_set(&self, number: u64) {
        self.0[number as usize % USER_EVENTS].fetch_max(number, Relaxed);
    }

    pub fn is_surely_unset(&self, number: u64) -> bool {
        self.0[number as usize % USER_EVENTS].load(Relaxed) < number
    }
}
