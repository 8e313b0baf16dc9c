//! The frames of a processor whose call instruction leaves the return address in a register.
//!
//! Each function saves it where its compiler likes: gcc below the variables, clang above them. It
//! may sign the address first.

/// A function's frame, known by its return address and its end.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct NativeFrame {
    /// Where the function has saved its return address. 0 if that could not be found.
    pub slot: u64,
    pub return_address: u64,
    saved: u64,
    end: u64,
}

impl NativeFrame {
    /// From an unwinder's canonical frame address, which is the stack pointer before the call. The
    /// slot is that of an entry routine, until [`saved_at`](Self::saved_at) finds another's.
    pub fn below(frame_address: u64, return_address: u64) -> Self {
        Self {
            slot: frame_address.wrapping_sub(8),
            return_address,
            saved: return_address,
            end: frame_address,
        }
    }

    /// With the first of these addresses whose word is the return address as its slot.
    pub fn saved_at(self, mut words: impl Iterator<Item = (u64, u64)>) -> Self {
        let found = words.find(|(_, word)| without_signature(*word) == self.return_address);
        let (slot, saved) = found.unwrap_or_default();
        Self {
            slot,
            saved,
            ..self
        }
    }

    pub fn has_slot(self) -> bool {
        self.slot != 0
    }

    /// What the slot holds until the function returns.
    pub fn saved(self) -> u64 {
        self.saved
    }

    /// The function's variables all lie below this address.
    pub fn end(self) -> u64 {
        self.end
    }

    /// # Safety
    /// The slot must lie on a stack that is still mapped.
    #[inline(always)]
    pub unsafe fn is_intact(self) -> bool {
        // SAFETY: the caller vouches for it.
        unsafe { (self.slot as *const u64).read_volatile() == self.saved }
    }
}

fn without_signature(mut address: u64) -> u64 {
    // SAFETY: it changes only that register. A processor that signs nothing skips it.
    unsafe { std::arch::asm!("xpaclri", inout("x30") address, options(pure, nomem, nostack)) };
    address
}

/// What a stub passes on of the call in progress, in two registers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ReturnSlot {
    stack_pointer: u64,
    return_address: u64,
}

impl ReturnSlot {
    #[inline(always)]
    pub fn frame(self) -> NativeFrame {
        NativeFrame::below(self.stack_pointer, self.return_address)
    }
}
