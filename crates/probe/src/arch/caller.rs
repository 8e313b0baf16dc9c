//! The arguments of a call that has just arrived.

use super::{FURTHER_PARAMS_OFFSET, NativeFrame, PUSHED_PARAMS};
use clwhy_api::{CallId, MAX_PARAMS, Words};

/// What an entry routine pushes, and what the caller left above it.
#[repr(C)]
pub struct Caller {
    registers: [u64; PUSHED_PARAMS],
    /// The stub's number. A hook's has the route in the second byte, and the call in the first.
    pub selector: u64,
    pub return_address: u64,
}

impl Caller {
    #[inline(always)]
    fn slot(&self) -> u64 {
        &raw const self.return_address as u64
    }

    #[inline(always)]
    pub fn frame(&self) -> NativeFrame {
        NativeFrame::below(self.slot() + 8, self.return_address)
    }

    /// For a [`detour`](super::detour): the function to go on to, so that the call returns `value`.
    #[cfg(unix)]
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
            .expect("so many words are pushed")
    }

    pub fn call(&self) -> CallId {
        CallId::ALL[usize::from(self.selector as u8)]
    }

    #[inline(always)]
    pub fn words(&self, call: CallId) -> Words {
        match call.spec().params.len() {
            ..=PUSHED_PARAMS => self.counted_words(PUSHED_PARAMS),
            9 => self.counted_words(9),
            count => self.counted_words(count),
        }
    }

    /// The call must have at least `count` parameters, or all that are pushed.
    #[inline(always)]
    pub fn counted_words(&self, count: usize) -> Words {
        let above = self.slot() as usize + FURTHER_PARAMS_OFFSET;
        let above = std::ptr::with_exposed_provenance::<u64>(above);
        let mut words = [0; MAX_PARAMS];
        for (index, word) in words.iter_mut().enumerate().take(count) {
            let place = (self.registers.get(index)).map_or_else(
                || above.wrapping_add(index - PUSHED_PARAMS),
                std::ptr::from_ref,
            );
            // SAFETY: the caller put the remaining arguments above its return address. A
            // wider read of words that were just pushed one by one would stall.
            *word = unsafe { place.read_volatile() };
        }
        words
    }
}
