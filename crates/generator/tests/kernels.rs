use std::fs;
use std::process::Command;

use clwhy_generator::{Features, generate};

fn all_features() -> Features {
    Features {
        images: true,
        generic_standard: Some("CL2.0".into()),
    }
}

#[test]
fn a_seed_always_gives_the_same_kernels() {
    for seed in 0..5 {
        assert_eq!(
            generate(seed, &all_features()),
            generate(seed, &all_features())
        );
    }
}

#[test]
fn every_seed_has_a_fault_that_its_correct_kernel_lacks() {
    for seed in 0..40 {
        let case = generate(seed, &Features::default());
        let renamed = case
            .correct
            .source
            .replace(&case.correct.name, &case.faulty.name);
        assert!(!case.faulty.source.starts_with(&renamed), "seed {seed}");
        assert!(matches!(case.fault_lines.len(), 1 | 2), "seed {seed}");
    }
}

#[test]
fn clang_accepts_the_kernels() {
    let folder = tempfile::tempdir().unwrap();
    let cases = (0..60).map(|seed| generate(seed, &all_features()));
    let kernels: Vec<_> = cases.flat_map(|case| [case.correct, case.faulty]).collect();
    for (standard, is_generic) in [("-cl-std=CL1.2", false), ("-cl-std=CL2.0", true)] {
        let mut clang = Command::new("clang");
        clang.args([
            "-fsyntax-only",
            "-Wno-everything",
            "-Werror=unsequenced",
            standard,
        ]);
        for kernel in kernels
            .iter()
            .filter(|it| it.source.contains("CL2.0") == is_generic)
        {
            let path = folder.path().join(&kernel.name).with_extension("cl");
            fs::write(&path, &kernel.source).unwrap();
            clang.arg(path);
        }
        let output = clang.output().expect("install clang");
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
