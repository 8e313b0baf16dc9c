//! What lies on the stack: frames, and the arguments of a call that has just arrived.

use clwhy_api::{CallId, MAX_PARAMS, Words};

const REGISTER_PARAMS: usize = 6;

/// A function's frame, known by its return address and the place that holds it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct NativeFrame {
    pub slot: u64,
    pub return_address: u64,
}

impl NativeFrame {
    /// From an unwinder's canonical frame address, which is the stack pointer before the call.
    pub fn below(frame_address: u64, return_address: u64) -> Self {
        let slot = frame_address.wrapping_sub(8);
        Self {
            slot,
            return_address,
        }
    }

    /// The function's variables all lie below this address.
    pub fn end(self) -> u64 {
        self.slot
    }

    /// # Safety
    /// The slot must lie on a stack that is still mapped.
    #[inline(always)]
    pub unsafe fn is_intact(self) -> bool {
        // SAFETY: the caller vouches for it.
        unsafe { (self.slot as *const u64).read_volatile() == self.return_address }
    }
}

/// What a stub passes on of the call in progress: where its return address lies.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ReturnSlot(*const u64);

impl ReturnSlot {
    #[inline(always)]
    pub fn frame(self) -> NativeFrame {
        NativeFrame {
            slot: self.0 as u64,
            // SAFETY: only a stub makes one, from its stack pointer, and the call has not returned.
            return_address: unsafe { *self.0 },
        }
    }
}

/// What an entry routine pushes, and what the caller left above it.
#[repr(C)]
pub struct Caller {
    registers: [u64; REGISTER_PARAMS],
    /// The stub's number. A hook's has the route in the second byte, and the call in the first.
    pub selector: u64,
    pub return_address: u64,
}

impl Caller {
    #[inline(always)]
    pub fn frame(&self) -> NativeFrame {
        NativeFrame {
            slot: &raw const self.return_address as u64,
            return_address: self.return_address,
        }
    }

    /// For a [`detour`](super::detour): the function to go on to, so that the call returns `value`.
    pub fn answer_with(&mut self, value: u64) -> usize {
        extern "C" fn identity(value: u64) -> u64 {
            value
        }
        self.registers[0] = value;
        identity as *const () as usize
    }

    #[inline(always)]
    pub fn route(&self) -> usize {
        (self.selector >> 8) as usize
    }

    #[inline(always)]
    pub fn first_words<const N: usize>(&self) -> &[u64; N] {
        self.registers
            .first_chunk()
            .expect("so many words come in registers")
    }

    pub fn call(&self) -> CallId {
        CallId::ALL[usize::from(self.selector as u8)]
    }

    #[inline(always)]
    pub fn words(&self, call: CallId) -> Words {
        match call.spec().params.len() {
            ..=REGISTER_PARAMS => self.counted_words(REGISTER_PARAMS),
            9 => self.counted_words(9),
            count => self.counted_words(count),
        }
    }

    /// The call must have at least `count` parameters, or all that come in registers.
    #[inline(always)]
    pub fn counted_words(&self, count: usize) -> Words {
        let above = std::ptr::with_exposed_provenance::<u64>(self.frame().slot as usize + 8);
        let mut words = [0; MAX_PARAMS];
        for (index, word) in words.iter_mut().enumerate().take(count) {
            let place = (self.registers.get(index)).map_or_else(
                || above.wrapping_add(index - REGISTER_PARAMS),
                std::ptr::from_ref,
            );
            // SAFETY: the caller put the remaining arguments right above its return address. A
            // wider read of words that were just pushed one by one would stall.
            *word = unsafe { place.read_volatile() };
        }
        words
    }
}
