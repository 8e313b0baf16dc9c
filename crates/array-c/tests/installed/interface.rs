//! The programs in `tests/programs`, which assert for themselves.

use crate::harness::*;
use std::process::Command;

#[test]
fn every_function_works_and_refuses_bad_arguments() {
    let library = Installed::new();
    let program = library.compile("tests/programs/functions.c", SHARED, &[]);
    assert_has(&succeed(clwhy(&["run", "--"]).arg(program)), "no errors");
}

#[test]
fn a_full_device_gives_its_figures_spares_other_arrays_and_takes_what_is_freed() {
    let library = Installed::new();
    let program = library.compile("tests/programs/full_device.c", SHARED, &[]);
    let run = [
        "run",
        "--memory-limit",
        "64M",
        "--error-exitcode",
        "0",
        "--",
    ];
    let text = succeed(clwhy(&run).arg(program));
    assert!(!text.contains("[leak]"), "{text}");
}

#[test]
fn a_driver_that_refuses_large_buffers_gets_small_ones() {
    let folder = tempfile::tempdir().unwrap();
    let loader = folder.path().join("fragmented.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-o"])
        .arg(&loader)
        .arg(here("tests/programs/fragmented.c"));
    succeed(cc.args(["-Wl,--no-as-needed", "-lOpenCL", "-ldl"]));
    let library = Installed::new();
    let mut example = on_pocl(library.compile("examples/large_array.c", SHARED, &[]));
    let text = succeed(example.env("OPENCL_DYLIB_PATH", loader).arg("20000000"));
    assert_has(&text, "verified 20000000 bytes in 5 pieces");
}

#[test]
fn a_limit_on_the_address_space_is_a_shortage_and_no_abort() {
    let library = Installed::new();
    let program = library.compile("tests/programs/address_space.c", STATIC, &[]);
    succeed(&mut on_pocl(program));
}

#[test]
fn no_call_aborts_when_malloc_fails() {
    let wrap = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign";
    let library = Installed::new();
    let program = library.compile("tests/programs/no_heap.c", STATIC, &[wrap]);
    succeed(&mut on_pocl(program));
}

#[test]
fn whichever_call_fails_nothing_leaks_and_a_second_try_is_right() {
    let library = Installed::new();
    let program = library.compile("tests/programs/second_try.c", SHARED, &[]);
    let text = succeed(clwhy(&["oom", "--"]).arg(program));
    assert!(!text.contains("warning["), "{text}");
}
