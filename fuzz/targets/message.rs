//! The probe's messages, with their faults put into words, and the notes in a trace's ring.
#![no_main]

use clwhy_channel::trace::Note;
use clwhy_channel::{Draft, Message, verdict_on};
use clwhy_fuzz::{mutate, show};
use clwhy_model::{DeferredCheck, Fault};
use fastrand::Rng;

// libFuzzer's hook would abort at a panic that the channel catches. One that gets out still does.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |bytes: &[u8]| {
    Note::all_in(bytes).for_each(drop);
    let _ = postcard::from_bytes::<Message>(bytes);
    if let Some(mut fault) = fault(bytes) {
        fault.uses();
        show::diagnosis(Draft::of_run(&fault).diagnosis);
        verdict_on(DeferredCheck::Fault(fault));
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    // An empty corpus has no fault to change, and only bytes can choose another variant.
    let change = |bytes: &[u8], rng: &mut Rng| rng.bool().then(|| change(bytes, rng))?;
    mutate::mostly(change, data, size, most, seed)
});

/// Zeros are a value of nearly every type, so with them behind it any beginning is a whole fault.
fn fault(bytes: &[u8]) -> Option<Fault> {
    postcard::from_bytes(&[bytes, &[0; 256]].concat()).ok()
}

fn change(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut value = serde_json::to_value(fault(bytes)?).ok()?;
    mutate::json(&mut value, rng);
    postcard::to_stdvec(&serde_json::from_value::<Fault>(value).ok()?).ok()
}
