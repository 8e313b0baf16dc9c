//! Device dumps and profiles, their tables and their comparison.
#![no_main]

use clwhy_device::profile::{Diff, read};
use clwhy_fuzz::show;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reading = match read(bytes) {
        Ok(reading) => reading,
        Err(error) => return show::text(&error.to_string()),
    };
    show::text(&reading.notes.join("\n"));
    let profile = reading.profile;
    for device in profile.devices.iter().take(3) {
        show::text(&(device.render(1) + &device.render_all(1)));
    }

    let saved = serde_json::to_vec_pretty(&profile).unwrap();
    let mut others = read(&saved).unwrap().profile;
    assert_eq!(others, profile, "saving has changed the profile");

    others.devices.truncate(3);
    others.devices.pop();
    let diff = Diff::new(&profile, &others);
    show::text(&diff.render(["a", "b"], true));
    serde_json::to_vec(&diff).unwrap();
});
