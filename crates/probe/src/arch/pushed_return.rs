//! The frames of a processor whose call instruction pushes the return address.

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

    pub fn has_slot(self) -> bool {
        true
    }

    /// What the slot holds until the function returns.
    pub fn saved(self) -> u64 {
        self.return_address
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
