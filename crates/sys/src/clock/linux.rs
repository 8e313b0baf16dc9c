#[cfg(target_arch = "x86_64")]
pub fn cores_agree_on_cycles() -> bool {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    match std::fs::read_to_string(SOURCE).unwrap_or_default().trim() {
        "tsc" => true,
        // Linux takes these when it has found the counters of two cores to differ.
        "hpet" | "acpi_pm" => false,
        _ => super::cycles::is_invariant(),
    }
}

/// In nanoseconds.
#[inline]
pub fn monotonic() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
