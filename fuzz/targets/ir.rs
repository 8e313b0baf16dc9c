//! The reader of clang's IR.
#![no_main]

// The front end keeps it to itself.
#[path = "../../crates/kernel/src/analysis/ir/mod.rs"]
#[allow(dead_code)]
mod ir;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let module = ir::Module::new(text.into(), 64);
    for name in text.split(['@', '(']) {
        module.function(name);
    }
});
