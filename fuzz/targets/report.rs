//! Saved reports, through every renderer.
#![no_main]

use clwhy_fuzz::{mutate, show};
use clwhy_report::Report;
use fastrand::Rng;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match Report::from_json(bytes) {
    Ok(report) => show::report(&report),
    Err(error) => show::text(&error.to_string()),
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::mostly(change, data, size, most, seed)
});

fn change(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut value = serde_json::from_slice(bytes).ok()?;
    mutate::json(&mut value, rng);
    serde_json::to_vec(&value).ok()
}
