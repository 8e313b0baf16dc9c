//! The installed files serve CMake, C++ and the dynamic linker.

use crate::harness::*;
use std::collections::BTreeSet;
use std::process::Command;

#[test]
fn cmake_builds_the_examples_against_both_libraries() {
    let folder = tempfile::tempdir().unwrap();
    let (prefix, build) = (
        folder.path().join("with space"),
        folder.path().join("build"),
    );
    succeed(
        install()
            .args(["--libdir", "lib/x86_64-linux-gnu"])
            .arg(&prefix),
    );
    let mut configure = Command::new("cmake");
    configure
        .arg("-S")
        .arg(here("examples"))
        .arg("-B")
        .arg(&build);
    succeed(configure.env("CMAKE_PREFIX_PATH", &prefix));
    succeed(Command::new("cmake").arg("--build").arg(&build));

    let needs = |name| succeed(Command::new("readelf").arg("-d").arg(build.join(name)));
    assert_has(&needs("large_array"), "[libclwhy_array.so.0]");
    assert!(!needs("stream").contains("libclwhy_array"));
    for example in ["large_array", "stream"] {
        assert_has(
            &succeed(on_pocl(build.join(example)).arg("4000")),
            "verified 4000 bytes",
        );
    }
}

#[test]
fn the_library_exports_what_the_header_declares_to_c_plus_plus_too() {
    let library = Installed::new();
    let mut nm = Command::new("nm");
    nm.args(["--dynamic", "--defined-only", "--format=just-symbols"]);
    let exported = succeed(nm.arg(library.path("lib/libclwhy_array.so")));

    let mut compiler = Command::new("c++");
    compiler.args([
        "-DCL_TARGET_OPENCL_VERSION=120",
        "-Wall",
        "-Wpedantic",
        "-Werror",
        "-fsyntax-only",
        "-xc++",
    ]);
    let header = library.path("include/clwhy_array.h");
    succeed(compiler.arg(&header));

    let header = std::fs::read_to_string(header).unwrap();
    let before_parentheses = header
        .split('(')
        .filter_map(|text| text.rsplit([' ', '*']).next());
    let declared: BTreeSet<_> = before_parentheses
        .filter(|name| name.starts_with("clwhy_") && !name.ends_with(')'))
        .collect();
    assert_eq!(declared, exported.lines().collect());
}

#[test]
fn the_installer_names_what_is_wrong_with_its_arguments() {
    assert_has(&finish(&mut install(), 2), "usage");
    assert_has(
        &finish(install().arg("--libdir"), 2),
        "--libdir needs a value",
    );
    assert_has(
        &finish(install().args(["--libdir", "/lib", "prefix"]), 2),
        "below PREFIX",
    );
    assert_has(
        &finish(install().args(["--from", "nowhere", "prefix"]), 2),
        "nowhere lacks the libraries",
    );
}
