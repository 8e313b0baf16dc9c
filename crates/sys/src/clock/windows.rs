pub fn cores_agree_on_cycles() -> bool {
    super::cycles::is_invariant()
}

/// In ticks of the performance counter.
#[inline]
pub fn monotonic() -> u64 {
    let mut ticks = 0;
    // SAFETY: it only writes the count.
    unsafe { windows_sys::Win32::System::Performance::QueryPerformanceCounter(&raw mut ticks) };
    ticks as u64
}
