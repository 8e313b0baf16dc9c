//! Programs in unusual surroundings behave as they do without clwhy.

use crate::harness::{Bench, CLWHY};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

#[test]
fn a_coroutine_with_a_small_stack_is_checked_and_keeps_within_it() {
    let coroutine = "#include <ucontext.h>
        static void step(void) { clReleaseMemObject(clCreateBuffer(context, 0, 64, NULL, NULL)); clCreateBuffer(context, 0, 0, NULL, NULL); }";
    for memory in ["static char memory[1 << 16];", "char memory[1 << 16];"] {
        let bench = Bench::new();
        let program = bench.program(
            coroutine,
            &format!(
                "{memory} ucontext_t outer, inner;
                memset(memory, 7, sizeof memory);
                getcontext(&inner);
                inner.uc_stack = (stack_t){{.ss_sp = memory + sizeof memory - 8192, .ss_size = 8192}};
                inner.uc_link = &outer;
                makecontext(&inner, step, 0);
                swapcontext(&outer, &inner);
                for (int i = 0; i < sizeof memory - 8192; i++) if (memory[i] != 7) return 9;"
            ),
        );
        let run = bench.run(program);
        assert_eq!(
            (run.only("zero-size").stack[0].line, run.status),
            (Some(3), 0)
        );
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
    let host = "#include <dlfcn.h>\nint main(void) { return ((int (*)(void))dlsym(dlopen(\"./weak.so\", RTLD_NOW), \"main\"))(); }";
    let host = bench.compile(&bench.write("host.c", host), "host", &["-ldl"]);
    for (loader, expected) in [("-lc", (7, 0)), ("-lOpenCL", (0, 1))] {
        let program = bench.compile(&weak, "weak", &["-Wl,--no-as-needed", loader]);
        bench.compile(
            &weak,
            "weak.so",
            &["-shared", "-fPIC", "-Wl,--no-as-needed", loader],
        );
        for run in [bench.run(program), bench.run(&host)] {
            assert_eq!((run.status, run.report.calls), expected, "{}", run.stderr);
        }
    }
}

#[test]
fn an_interrupt_ends_a_shells_loop_of_runs() {
    let bench = Bench::new();
    bench.statements("puts(\"ready\"); fflush(stdout); if (!getenv(\"LAST\")) pause();");
    let script = format!("for i in 1 2; do '{CLWHY}' run -- ./main; export LAST=1; done");
    let mut shell = bench.command("env");
    shell
        .args(["--default-signal=INT", "bash", "-c", &script])
        .process_group(0);
    let mut shell = shell.stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdout, mut text) = (BufReader::new(shell.stdout.take().unwrap()), String::new());
    stdout.read_line(&mut text).unwrap();
    kill_process_group(Pid::from_child(&shell), Signal::INT).unwrap();
    stdout.read_to_string(&mut text).unwrap();
    assert_eq!(
        (shell.wait().unwrap().signal(), &*text),
        (Some(libc::SIGINT), "ready\n")
    );
}

#[test]
fn a_limit_on_the_size_of_files_leaves_the_run_checked_or_is_explained() {
    let bench = Bench::new();
    let program = bench.statements("clCreateBuffer(context, 0, 0, NULL, NULL);");
    // This leaves the probe in the cache.
    bench.run(program);
    let script = format!("ulimit -f 512; exec '{CLWHY}' run --json report.json -- ./main");
    let mut limited = bench.command("bash");
    bench
        .finish(limited.args(["-c", &script]))
        .only("zero-size");
    let output = limited
        .env("XDG_CACHE_HOME", bench.path("empty"))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(125));
    assert!(String::from_utf8_lossy(&output.stderr).contains("`ulimit -f` allows 524288"));
}
