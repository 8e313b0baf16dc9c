//! Sizes and counts, which rules and renderers must spell alike.

use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
pub enum Unit {
    KiB = 1,
    MiB,
    GiB,
    TiB,
    PiB,
    EiB,
}

/// `1.5 MiB`, in the largest of `units` that it reaches. None below the smallest.
pub fn rounded(bytes: u64, units: RangeInclusive<Unit>) -> Option<String> {
    const NAMES: [&str; 6] = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    // 1023.95 would print as 1024.0 and so takes the next unit. It lacks 0.05, its 20479th part.
    let near = bytes.saturating_add(bytes / 20479);
    let power = near.checked_ilog(1024)?.min(*units.end() as u32);
    (power >= *units.start() as u32).then(|| {
        let figure = bytes as f64 / 1024_f64.powi(power as i32);
        format!("{figure:.1} {}", NAMES[power as usize - 1])
    })
}

/// `1 error`, `2 errors`, `3 launches`.
pub fn counted(count: impl Into<u128>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count if noun.ends_with("ss") || noun.ends_with("ch") => format!("{count} {noun}es"),
        count => format!("{count} {noun}s"),
    }
}
