//! What is lifted and what is refused. The end-to-end tests and the generator run what is lifted.

use clwhy_generator::{Features, compile_to_spirv, generate};
use clwhy_launch::il::{IlKernel, IlProgram};
use clwhy_spirv::{Refusal, lift};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::sync::LazyLock;

fn module(source: &str, options: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [file, module] = ["k.cl", "k.spv"].map(|it| folder.path().join(it));
    std::fs::write(&file, source).unwrap();
    compile_to_spirv(&file, options, &module).unwrap();
    std::fs::read(module).unwrap()
}

fn lifted(module: &[u8], name: &str, checks_values: bool) -> Result<String, Refusal> {
    let kernel = IlKernel {
        program: IlProgram {
            modules: vec![module.into()],
            options: Vec::new(),
        },
        name: name.into(),
        ..IlKernel::default()
    };
    Ok(String::from_utf8(lift(&kernel, checks_values)?.translation.source).unwrap())
}

#[test]
fn an_instruction_that_is_not_known_does_no_harm_outside_the_kernel() {
    let plain = module("kernel void k(global int *out) { *out = 1; }", "");
    let unknown = [2 << 16 | 0xFFF0, 1, 2 << 16 | 17, 0xFFFF].map(u32::to_ne_bytes);
    let extended = [&plain[..20], unknown.as_flattened(), &plain[20..]].concat();
    assert_eq!(
        lifted(&extended, "k", false),
        Ok(lifted(&plain, "k", false).unwrap())
    );
}

#[test]
fn what_cannot_be_lifted_refuses_only_a_kernel_that_can_come_to_it() {
    let source = "int absent(int);
        int maybe(int wanted) { return wanted ? absent(1) : 2; }
        kernel void reaches(global int *out) { *out = maybe(*out); }
        kernel void avoids(global int *out) { *out = maybe(0); }";
    let module = module(source, "-O0");
    let refusal = lifted(&module, "reaches", false).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "it uses the function `absent`, which only the driver has"
    );
    assert!(lifted(&module, "avoids", false).is_ok());
    assert_eq!(lifted(&module, "other", false), Err(Refusal::NoKernel));
}

#[test]
fn a_loop_that_is_entered_in_its_middle_is_refused() {
    let source = "kernel void k(global int *out) { if (out[0]) goto b; a: out[1]++; b: if (out[2]--) goto a; }";
    let refusal = lifted(&module(source, "-O0"), "k", false).unwrap_err();
    assert_eq!(refusal.to_string(), "it uses a loop with several ways in");
}

#[test]
fn a_module_that_is_cut_short_is_refused_as_malformed() {
    let whole = module("kernel void k(global int *out) { *out = 1; }", "");
    let refusal = lifted(&whole[..whole.len() - 1], "k", false).unwrap_err();
    let expected = format!(
        "the module is malformed: it breaks off at byte {}",
        whole.len() - 4
    );
    assert_eq!(refusal.to_string(), expected);
}

#[test]
fn a_format_stays_text() {
    let module = module(
        r#"kernel void k() { printf("\");\n#error //@1 %d", 1); }"#,
        "",
    );
    let source = lifted(&module, "k", false).unwrap();
    assert!(
        source.contains(r#"printf("\042\051\073\012\043error \057\057\1001 %d", 1)"#),
        "{source}"
    );
}

/// Each with the name of its kernel.
static GENERATED: LazyLock<[(String, Vec<u8>); 2]> = LazyLock::new(|| {
    [(1, "-O0 -g"), (3, "-O1")].map(|(seed, options)| {
        let kernel = generate(seed, &Features::default()).correct;
        (kernel.name, module(&kernel.source, options))
    })
});

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// The damage is to the low half of words, which leaves each instruction its length.
    #[test]
    fn a_damaged_module_is_lifted_or_refused(
        which in 0..2usize,
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..400u16), 1..4),
    ) {
        let (name, mut module) = GENERATED[which].clone();
        for (at, number) in damage {
            let at = 4 * at.index(module.len() / 4);
            module[at..at + 2].copy_from_slice(&number.to_le_bytes());
        }
        match lifted(&module, &name, true) {
            Ok(source) => prop_assert!(source.contains(&name)),
            Err(refusal) => prop_assert!(!refusal.to_string().is_empty()),
        }
    }
}
