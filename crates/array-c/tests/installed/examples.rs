//! The examples in both languages, under clwhy.

use crate::harness::*;
use std::path::PathBuf;

/// A card of 1 GiB that allows a little under a quarter of that at once.
const SMALL_CARD: &str = r#"{"version": 1, "devices": [{
    "CL_DEVICE_NAME": "small card",
    "CL_DEVICE_GLOBAL_MEM_SIZE": 1073610752,
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 268402688,
    "CL_DEVICE_MEM_BASE_ADDR_ALIGN": 4096
}]}"#;

fn in_c(library: &Installed, name: &str) -> PathBuf {
    library.compile(&format!("examples/{name}.c"), SHARED, &[])
}

fn in_rust(name: &str) -> PathBuf {
    BUILT.join("examples").join(name)
}

#[test]
fn a_small_card_holds_600_megabytes_and_says_why_not_2000() {
    let card = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&card, SMALL_CARD).unwrap();
    let on_card = || clwhy(&["run", "--as-device", card.path().to_str().unwrap(), "--"]);
    let library = Installed::new();
    let text = succeed(
        on_card()
            .arg(in_c(&library, "large_array"))
            .arg("600000000"),
    );
    assert_has(&text, "verified 600000000 bytes in 5 pieces");
    let text = finish(on_card().arg(in_rust("large_array")).arg("2GB"), 1);
    assert_has(
        &text,
        "out of device memory: 2000000000 bytes wanted, 1073610752 available",
    );
}

#[test]
fn all_are_clean_with_their_kernels_checked() {
    let library = Installed::new();
    let examples = ["large_array", "stream"].map(|name| [in_c(&library, name), in_rust(name)]);
    for example in examples.as_flattened() {
        let mut run = clwhy(&["run", "--check-kernels", "--"]);
        let text = succeed(
            run.env("POCL_DEVICES", "pthread pthread")
                .arg(example)
                .arg("7000000"),
        );
        assert_has(&text, "verified 7000000 bytes");
        assert!(
            text.contains("no errors") && !text.contains("warning"),
            "{text}"
        );
    }
}

#[test]
fn the_rust_example_copes_with_each_failure() {
    let text = succeed(
        clwhy(&["oom", "--"])
            .arg(in_rust("large_array"))
            .arg("4000"),
    );
    assert!(!text.contains("warning["), "{text}");
}
