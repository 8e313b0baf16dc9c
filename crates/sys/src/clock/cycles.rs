//! The time stamp counter of x86-64.

use std::arch::x86_64::{__cpuid, _rdtsc};

/// Whether it runs at one rate, whatever the core does.
pub fn is_invariant() -> bool {
    const POWER_FEATURES: u32 = 0x8000_0007;
    const INVARIANT_COUNTER: u32 = 1 << 8;
    __cpuid(POWER_FEATURES).edx & INVARIANT_COUNTER != 0
}

#[inline(always)]
pub fn read() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing.
    unsafe { _rdtsc() }
}
