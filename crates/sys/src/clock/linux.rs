#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__cpuid, _rdtsc};

#[cfg(target_arch = "x86_64")]
pub fn cores_agree_on_cycles() -> bool {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    const POWER_FEATURES: u32 = 0x8000_0007;
    const INVARIANT_COUNTER: u32 = 1 << 8;
    match std::fs::read_to_string(SOURCE).unwrap_or_default().trim() {
        "tsc" => true,
        // Linux takes these when it has found the counters of two cores to differ.
        "hpet" | "acpi_pm" => false,
        _ => __cpuid(POWER_FEATURES).edx & INVARIANT_COUNTER != 0,
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn cycles() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing.
    unsafe { _rdtsc() }
}

#[inline]
pub fn nanoseconds() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
