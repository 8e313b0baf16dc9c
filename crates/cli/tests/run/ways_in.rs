//! However a program reaches OpenCL, each call is seen, and seen once.

use crate::harness::*;
use std::path::PathBuf;

/// With the prelude's calls and the closing `clFinish`, 6 calls.
const FAULT: &str = "clCreateBuffer(context, 0, 0, NULL, NULL);";
const LOADER: &str = match cfg!(target_arch = "aarch64") {
    true => "/usr/lib/aarch64-linux-gnu/libOpenCL.so.1",
    false => "/usr/lib/x86_64-linux-gnu/libOpenCL.so.1",
};

#[track_caller]
fn assert_seen(run: &Run, calls: u64, count: u64, line: u32) {
    let finding = run.only("zero-size");
    assert_eq!(run.report.calls, calls, "{}", run.stderr);
    assert_eq!(finding.count, count, "{}", run.stderr);
    assert_eq!(finding.line(), line, "{}", run.stderr);
}

/// The system's loader under another name, as a wheel carries it.
fn bundled_loader(bench: &Bench) -> PathBuf {
    let mut bytes = std::fs::read(LOADER).unwrap();
    let (old, new) = (b"libOpenCL.so.1\0", b"libOpenCL-a.so\0");
    let soname = bytes.windows(old.len()).position(|it| it == old).unwrap();
    bytes[soname..][..new.len()].copy_from_slice(new);
    bench.write("libOpenCL-a.so", bytes)
}

/// All ways in together, then as with a loader that ignores layers, then with the layer alone.
const WAYS: [&[&str]; 3] = [
    &["--"],
    &["--", "env", "-u", "OPENCL_LAYERS"],
    // The probe would put itself back, unless the socket's name is new to it.
    &[
        "--",
        "sh",
        "-c",
        r#"unset LD_PRELOAD; CLWHY_CHANNEL=/$CLWHY_CHANNEL exec "$0" "$@""#,
    ],
];

#[test]
fn a_linked_program_is_seen_by_either_way_in() {
    let bench = Bench::of(FAULT);
    for way in WAYS {
        let run = bench.clwhy().args(way).arg("./main").run();
        assert_seen(&run, 6, 1, 2);
    }
}

#[test]
fn a_loader_that_is_opened_at_run_time_is_seen_under_any_name() {
    let bench = Bench::new();
    let program = bench.compile(program_file("opened.c"), "opened", "-ldl");
    let bundled = bundled_loader(&bench);
    for loader in ["libOpenCL.so", LOADER, bundled.to_str().unwrap()] {
        for way in WAYS {
            let run = bench.clwhy().args(way).arg(&program).arg(loader).run();
            assert_seen(&run, 4, 1, 20);
        }
    }
}

#[test]
fn two_loaders_in_one_process_are_both_seen() {
    let bench = Bench::new();
    let program = bench.compile(program_file("opened.c"), "opened", "-ldl");
    let loaders = [LOADER.into(), bundled_loader(&bench)];
    let run = bench.clwhy().arg("--").arg(program).args(loaders).run();
    assert_seen(&run, 8, 2, 20);
}

#[test]
fn a_program_without_a_loader_does_not_find_opencl_in_the_probe() {
    let bench = Bench::new();
    let source = "#define _GNU_SOURCE\n#include <dlfcn.h>\n\
        int main(void) { return dlsym(RTLD_DEFAULT, \"clFinish\") != 0; }";
    let program = bench.build("asks.c", source, "-ldl");
    assert_eq!(bench.run(program).status, 0);
}

#[test]
fn the_children_of_a_script_add_up_to_one_finding() {
    let bench = Bench::of(FAULT);
    let script = "./main; ./main & (cd /; $OLDPWD/main); wait";
    let run = bench.run_script(script);
    assert_seen(&run, 18, 3, 2);
}

#[test]
fn a_fault_fails_a_run_of_ctest_that_passes() {
    let bench = Bench::of(FAULT);
    bench.write(
        "CTestTestfile.cmake",
        "add_test(a ./main)\nadd_test(b ./main)",
    );
    let run = bench.clwhy().words("--deny=warnings -- ctest -j2").run();
    assert_seen(&run, 12, 2, 2);
    run.stdout.has("100% tests passed");
    assert_eq!(run.status, 1);
}

#[test]
fn the_users_own_layer_and_preload_still_see_each_call_once() {
    let bench = Bench::of(FAULT);
    let spy = program_file("spy.c");
    let preload = bench.compile(&spy, "preload.so", "-shared -fPIC -DPRELOAD -ldl");
    let mut clwhy = bench.main("");
    clwhy.env("OPENCL_LAYERS", bench.library(spy, ""));
    let run = clwhy.env("LD_PRELOAD", preload).run();
    assert_seen(&run, 6, 1, 2);
    assert_eq!(run.stdout, "the preload saw it\nthe layer saw it\n");
}

#[test]
fn address_sanitizer_runs_beside_it_and_still_finds_its_faults() {
    let bench = Bench::of(&format!(
        "{FAULT}\nif (WRONG) ((volatile char *)malloc(8))[8] = 1;"
    ));
    bench.recompile("-fsanitize=address");
    let mut clwhy = bench.main("");
    clwhy.env("ASAN_OPTIONS", "detect_leaks=0");
    assert_seen(&clwhy.run(), 6, 1, 2);
    let run = clwhy.wrong().run();
    run.stderr.has("heap-buffer-overflow");
}

#[test]
fn threads_lose_no_call_and_no_occurrence() {
    let work = "static void *work(void *none) {
        for (int i = 0; i < 1000; i++) {
            cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
            clCreateBuffer(context, 0, 0, NULL, NULL);
            clReleaseMemObject(buffer);
        }
        return none;
    }";
    let bench = Bench::with(
        work,
        "pthread_t threads[8];
        for (int i = 0; i < 8; i++) pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);",
    );
    assert_seen(&bench.main("").run(), 5 + 24000, 8000, 5);
}

#[test]
fn a_child_that_is_forked_while_threads_make_calls_does_not_hang() {
    let work = "static volatile int done;
    static void *work(void *none) {
        while (!done) clReleaseMemObject(clCreateBuffer(context, 0, 64, NULL, NULL));
        return none;
    }";
    let bench = Bench::with(
        work,
        "pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        for (int i = 0; i < 20; i++) {
            cl_uint count;
            if (fork() == 0) _exit(clGetPlatformIDs(0, NULL, &count));
            wait(&status);
            must(status, \"a child\");
        }
        done = 1;
        pthread_join(thread, NULL);",
    );
    bench.main("").run().assert_clean();
}

#[test]
fn a_run_without_calls_gives_the_likely_reason() {
    let bench = Bench::new();
    let reason = |program| bench.run(program).only("no-calls").notes();
    let idle = "int clFinish(void *); int main(int n, char **_) { return n > 9 && clFinish(0); }";
    bench.build("idle.c", idle, "-lOpenCL");
    bench.build("static.c", "int main(void) { return 0; }", "-static");
    bench.shell("cp idle setid; chmod u+s setid").succeed();

    reason("./idle").has("links OpenCL");
    reason("./static").has("statically linked");
    reason("./setid").has("set-user-ID");
    reason("false").has("exit status is 1");
    reason("true").has("does not use OpenCL");
}
