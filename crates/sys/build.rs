fn main() {
    // The clwhy executable builds the probe from these sources.
    let root = std::env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it");
    println!("cargo::metadata=root={root}");
    // By its whole path, so that a checkout that is copied with its `target` uses its own sources.
    println!("cargo::rerun-if-changed={root}/build.rs");
}
