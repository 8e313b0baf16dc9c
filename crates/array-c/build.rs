//! Gives the shared library the name that it is installed under.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // On Windows it is the import library that has the name, and `install` writes that.
    if std::env::var_os("CARGO_CFG_WINDOWS").is_none() {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libclwhy_array.so.0");
    }
}
