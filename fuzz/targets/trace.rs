//! Stored traces. A changed chunk gets a new checksum, so the change reaches the records.
#![no_main]

use clwhy_fuzz::{mutate, show};
use clwhy_trace::file::{self, Chunk, Reader};
use fastrand::Rng;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(error) = show::trace(bytes) {
        show::text(&error.to_string());
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::mostly(change, data, size, most, seed)
});

fn change(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut reader = Reader::open(bytes).ok()?;
    let mut chunks = Vec::from_iter(std::iter::from_fn(|| reader.next_chunk().ok()?));
    match mutate::list(&mut chunks, rng) {
        Some(Chunk::Records { bytes, .. }) => mutate::bytes(bytes),
        Some(Chunk::Round { ticks, .. }) if rng.bool() => *ticks = mutate::number(rng),
        Some(Chunk::Round { nanoseconds, .. }) => *nanoseconds = mutate::number(rng),
        Some(Chunk::Remark(remark)) => {
            let mut value = serde_json::to_value(&remark).ok()?;
            mutate::json(&mut value, rng);
            *remark = serde_json::from_value(value).ok()?;
        }
        None => {}
    }
    let mut changed = Vec::new();
    file::write_signature(&mut changed).ok()?;
    (chunks.iter().try_for_each(|it| it.write_to(&mut changed))).ok()?;
    Some(changed)
}
