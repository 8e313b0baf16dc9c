//! Proves a buffer by use: a kernel writes all of it, and another checks it.
//!
//! Creating a buffer proves nothing, since drivers commit memory at first use.

use crate::driver::{Buffer, CallFailure, Context, Kernel, LiveDevice, Queue};
use crate::resources::host_room;
use clwhy_api::constants::CL_MEM_READ_WRITE;
use clwhy_model::HostRoom;
use clwhy_model::host::LiftExtras;
use clwhy_model::rules::memory::long_fill::doublings;
use serde::{Deserialize, Serialize};

const ITEM_WORDS: u64 = 16;
const ITEM_BYTES: u64 = ITEM_WORDS * 4;
/// Every launch has this many work-items: few enough for a display's watchdog, and one size spares
/// the drivers that compile for each.
const SLAB_ITEMS: u64 = 1 << 20;

/// Why a size did not work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    Refused(CallFailure),
    /// The driver accepted all, and the data came back wrong.
    Corrupt,
    /// The host's memory fell to the floor while the buffer was written.
    HostLow(HostRoom),
}

impl From<CallFailure> for Obstacle {
    fn from(failure: CallFailure) -> Self {
        Self::Refused(failure)
    }
}

pub struct BufferTester<'a> {
    write: Kernel,
    check: Kernel,
    mismatch: Buffer,
    queue: Queue,
    context: Context,
    buffer_flags: u64,
    /// Writing stops when the host has less room than this.
    host_floor: u64,
    /// Called before each launch, to show that the work goes on.
    heartbeat: &'a dyn Fn(),
    seed: u32,
    /// Of so many slabs, one is written. The last one always is.
    pub stride: u64,
}

pub struct Filled {
    buffer: Buffer,
    pub size: u64,
    seed: u32,
}

impl<'a> BufferTester<'a> {
    pub fn new(
        device: LiveDevice,
        extras: &LiftExtras,
        host_floor: u64,
        heartbeat: &'a dyn Fn(),
    ) -> Result<Self, CallFailure> {
        let context = Context::new(device)?;
        let program = context.program(include_str!("pattern.cl"))?;
        let options = &extras.build_options;
        program.build(&format!("-DITEM_WORDS={ITEM_WORDS} {options}"))?;
        Ok(Self {
            write: program.kernel("write_slab")?,
            check: program.kernel("check_slab")?,
            mismatch: context.buffer(CL_MEM_READ_WRITE, 4)?,
            queue: context.queue()?,
            context,
            buffer_flags: CL_MEM_READ_WRITE | extras.memory_flags,
            host_floor,
            heartbeat,
            seed: 0,
            stride: 1,
        })
    }

    /// A buffer of `size` bytes, written and checked.
    pub fn fill(&mut self, size: u64) -> Result<Filled, Obstacle> {
        // Memory that comes back from an earlier buffer must not pass with its old contents.
        self.seed += 1;
        let filled = Filled {
            buffer: self.context.buffer(self.buffer_flags, size)?,
            size,
            seed: self.seed,
        };
        self.sweep(&self.write, &filled)?;
        let (offset, tail) = filled.tail();
        if !tail.is_empty() {
            self.queue.write(&filled.buffer, offset, &tail)?;
        }
        self.check(&filled)?;
        Ok(filled)
    }

    pub fn check(&self, filled: &Filled) -> Result<(), Obstacle> {
        let mut mismatch = [0; 4];
        self.queue.write(&self.mismatch, 0, &mismatch)?;
        self.check.set_buffer(4, &self.mismatch)?;
        self.sweep(&self.check, filled)?;
        self.queue.read(&self.mismatch, 0, &mut mismatch)?;
        // The host reads the last word and the tail itself: kernels that never ran agree too.
        let (offset, tail) = filled.tail();
        let last_word = expected(offset / 4 - 1, filled.seed).to_ne_bytes();
        let wanted = [&last_word[..], &tail].concat();
        let mut end = vec![0; wanted.len()];
        self.queue.read(&filled.buffer, offset - 4, &mut end)?;
        match mismatch == [0; 4] && end == wanted {
            true => Ok(()),
            false => Err(Obstacle::Corrupt),
        }
    }

    /// Copies of all sizes, as a long fill is made of. Drivers do them with kernels of their own, which may
    /// count in 32 bits.
    pub fn try_copies(&self, filled: Filled) -> Result<(), Obstacle> {
        const PATTERN: [u8; 4] = *b"copy";
        let (buffer, end) = (&filled.buffer, filled.size / 4 * 4);
        let start = match self.stride {
            1 => 0,
            _ => end.saturating_sub(SLAB_ITEMS * ITEM_BYTES),
        };
        (self.heartbeat)();
        self.queue.write(buffer, start, &PATTERN)?;
        for (to, size) in doublings(start..end, 4) {
            self.queue.copy(buffer, [start, to], size)?;
        }
        for offset in (start..end).step_by(1 << 28).chain([end - 4]) {
            let mut found = [0; 4];
            self.queue.read(buffer, offset, &mut found)?;
            if found != PATTERN {
                return Err(Obstacle::Corrupt);
            }
        }
        Ok(())
    }

    fn sweep(&self, kernel: &Kernel, filled: &Filled) -> Result<(), Obstacle> {
        let items = filled.size / ITEM_BYTES;
        kernel.set_buffer(0, &filled.buffer)?;
        kernel.set_value(3, &filled.seed.to_ne_bytes())?;
        let slabs = items.div_ceil(SLAB_ITEMS);
        for slab in (0..slabs).filter(|it| it % self.stride == 0 || it + 1 == slabs) {
            (self.heartbeat)();
            let is_writing = std::ptr::eq(kernel, &self.write);
            if is_writing && let Some(room) = host_room().filter(|room| room.left < self.host_floor)
            {
                return Err(Obstacle::HostLow(room));
            }
            let in_slab = (items - slab * SLAB_ITEMS).min(SLAB_ITEMS);
            kernel.set_value(1, &(slab as u32).to_ne_bytes())?;
            kernel.set_value(2, &(in_slab as u32).to_ne_bytes())?;
            self.queue.launch(kernel, SLAB_ITEMS)?;
            self.queue.finish()?;
        }
        Ok(())
    }
}

impl Filled {
    /// The offset and contents of the bytes after the last whole work-item.
    fn tail(&self) -> (u64, Vec<u8>) {
        let length = self.size % ITEM_BYTES;
        (self.size - length, vec![self.seed as u8; length as usize])
    }
}

/// As in `pattern.cl`.
fn expected(word: u64, seed: u32) -> u32 {
    let (low, high) = (word as u32, (word >> 32) as u32);
    let (low, high) = (low.wrapping_mul(2654435761), high.wrapping_mul(40503));
    low.wrapping_add(high).wrapping_add(seed)
}
