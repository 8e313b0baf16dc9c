//! Programs in unusual surroundings behave as they do without clwhy.

use crate::harness::*;
use rustix::process::{Signal, kill_process_group};

#[test]
fn a_coroutine_with_a_small_stack_is_checked_and_keeps_within_it() {
    let coroutine = "#include <ucontext.h>
        static void step(void) { clReleaseMemObject(clCreateBuffer(context, 0, 64, NULL, NULL)); clCreateBuffer(context, 0, 0, NULL, NULL); }";
    for memory in ["static char memory[1 << 16];", "char memory[1 << 16];"] {
        let bench = Bench::with(coroutine,
            &format!(
                "{memory} ucontext_t outer, inner;
                memset(memory, 7, sizeof memory);
                getcontext(&inner);
                inner.uc_stack = (stack_t){{.ss_sp = memory + sizeof memory - 8192, .ss_size = 8192}};
                inner.uc_link = &outer;
                makecontext(&inner, step, 0);
                swapcontext(&outer, &inner);
                for (int i = 0; i < sizeof memory - 8192; i++) if (memory[i] != 7) return 9;"
            ));
        let run = bench.main("").run();
        assert_eq!(run.only("zero-size").line(), 3);
        assert_eq!(run.status, 0);
    }
}

#[test]
fn a_weak_import_is_null_unless_a_loader_defines_it() {
    let bench = Bench::new();
    let weak = bench.write(
        "weak.c",
        "int clGetPlatformIDs(unsigned, void *, unsigned *) __attribute__((weak));
        int main(void) { unsigned count; return clGetPlatformIDs ? clGetPlatformIDs(0, 0, &count) : 7; }",
    );
    let host = "#include <dlfcn.h>\nint main(void) { return ((int (*)(void))dlsym(dlopen(\"./libweak.so\", RTLD_NOW), \"main\"))(); }";
    let host = bench.build("host.c", host, "-ldl");
    for (loader, expected) in [("-lc", (7, 0)), ("-lOpenCL", (0, 1))] {
        let flags = format!("-Wl,--no-as-needed {loader}");
        let program = bench.compile(&weak, "weak", &flags);
        bench.library(&weak, &flags);
        for run in [bench.run(program), bench.run(&host)] {
            assert_eq!((run.status, run.report.calls), expected, "{}", run.stderr);
        }
    }
}

#[test]
fn an_interrupt_ends_a_shells_loop_of_runs() {
    let bench = Bench::of("SAY(1); if (!getenv(\"LAST\")) pause();");
    let script = r#"for i in 1 2; do "$0" run -- ./main; export LAST=1; done"#;
    let mut shell = bench.shell(script).start();
    shell.wait_until(|shell| !shell.stdout().is_empty());
    kill_process_group(shell.pid(), Signal::INT).unwrap();
    let outcome = shell.outcome();
    assert_eq!((outcome.status, &*outcome.stdout), (-libc::SIGINT, "1 "));
}

#[test]
fn a_limit_on_the_size_of_files_leaves_the_run_checked_or_is_explained() {
    let bench = Bench::of("clCreateBuffer(context, 0, 0, NULL, NULL);");
    // This leaves the probe in the cache.
    bench.main("").run();
    let mut limited = bench.shell(r#"ulimit -f 512; exec "$0" run --json report.json -- ./main"#);
    limited.run().only("zero-size");
    limited.env("XDG_CACHE_HOME", bench.path("empty"));
    limited.refusal().has("`ulimit -f` allows 524288");
}
