//! What the probe records as a plain layer.
#![no_main]

use clwhy_channel::recording::{Event, Recording};
use clwhy_fuzz::{mutate, show};
use fastrand::Rng;
use serde_json::{Deserializer, Value};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let recording = Recording::read(bytes).and_then(Result::ok);
    for line in recording.unwrap_or_default().lines {
        if let Event::Found { draft, .. } = line.event {
            show::diagnosis(draft.diagnosis);
        }
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::mostly(change, data, size, most, seed)
});

fn change(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let lines = Deserializer::from_slice(bytes).into_iter::<Value>();
    let mut lines = lines.map_while(Result::ok).collect();
    mutate::json(&mut lines, rng);
    let lines = lines.as_array()?.iter().map(|it| format!("{it}\n"));
    Some(String::from_iter(lines).into_bytes())
}
