//! The part of the shared memory where a process that is dying of a crash says how and where.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const FRAMES: usize = 32;

#[repr(C)]
pub struct CrashRecord {
    signal: AtomicU64,
    has_address: AtomicU64,
    address: AtomicU64,
    frames: [AtomicU64; FRAMES],
}

impl CrashRecord {
    /// `address` is the one whose use was refused.
    pub fn note(&self, signal: i32, address: Option<u64>) {
        self.address.store(address.unwrap_or(0), Relaxed);
        self.has_address.store(address.is_some().into(), Relaxed);
        self.signal.store(signal as u64, Relaxed);
    }

    /// One at a time, since the walk of a damaged stack may never end. False if there is no room.
    pub fn note_frame(&self, depth: usize, return_address: u64) -> bool {
        let slot = self.frames.get(depth);
        slot.inspect(|it| it.store(return_address, Relaxed))
            .is_some()
    }

    /// The program has jumped out of what looked like its end.
    pub fn withdraw(&self) {
        self.note(0, None);
        self.note_frame(0, 0);
    }

    pub fn signal(&self) -> Option<i32> {
        Some(self.signal.load(Relaxed) as i32).filter(|it| *it != 0)
    }

    pub fn address(&self) -> Option<u64> {
        (self.has_address.load(Relaxed) != 0).then(|| self.address.load(Relaxed))
    }

    pub fn stack(&self) -> crate::Stack {
        let frames = self.frames.iter().map(|it| it.load(Relaxed));
        crate::Stack {
            native: frames.take_while(|it| *it != 0).collect(),
            script: Vec::new(),
        }
    }
}
