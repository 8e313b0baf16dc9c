//! Threads, callbacks, child processes and interpreters.

use super::lines_with;
use crate::harness::*;

#[test]
fn threads_lose_no_call_and_keep_their_own_order() {
    let bench = Bench::with("static void *work(void *unused) {
            for (int i = 1; i <= 2000; i++) clReleaseMemObject(clCreateBuffer(context, 0, i, NULL, NULL));
            return unused;
        }",
        "pthread_t threads[4];
        for (int wave = 0; wave < 2; wave++) {
            for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
            for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
        }");
    bench.main("--log log").run().assert_clean();
    let log = bench.read("log");
    for thread in 2..=9 {
        let lines = lines_with(&log, &format!(" thread#{thread} "));
        assert_eq!(lines.len(), 4000);
        for (size, pair) in (1..).zip(lines.chunks(2)) {
            let name = pair[0].split(" = ").nth(1).unwrap().split(' ').next();
            pair[0].has(&format!(" size={size},"));
            pair[1].has(&format!("={})", name.unwrap()));
        }
    }
}

#[test]
fn a_call_from_a_callback_lies_within_the_call_that_ran_it() {
    let bench = Bench::with(
        "static void on_end(cl_mem buffer, void *unused) { clFlush(queue); }",
        "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        clSetMemObjectDestructorCallback(buffer, on_end, NULL);
        clReleaseMemObject(buffer);",
    );
    bench.main("--trace app.trace").run().assert_clean();
    let time = |name| bench.row("calls", name)["total"].as_u64().unwrap();
    assert!(time("clFlush") < time("clReleaseMemObject"));
}

#[test]
fn children_are_told_apart_whether_forked_or_started() {
    let bench = Bench::of(
        r#"if (getenv("INNER")) return 0;
        if (fork() == 0) { clGetPlatformIDs(1, &platform, NULL); _exit(0); }
        wait(NULL);
        system("INNER=1 ./main");"#,
    );
    let run = bench.main("--log log --trace app.trace").run();
    let log = bench.read("log");
    let counts = [" thread#1 ", " process#2/thread#1 ", " process#3/thread#1 "];
    assert_eq!(counts.map(|it| lines_with(&log, it).len()), [5, 1, 4]);
    assert_eq!(run.report.calls, 10);
}

#[test]
fn a_pyopencl_call_is_at_the_scripts_line() {
    let bench = Bench::new();
    let script = "import numpy, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 400)
for _ in range(3):
    event = cl.enqueue_copy(queue, buffer, numpy.zeros(100, numpy.float32))
try:
    event.profile.end
except cl.RuntimeError as error:
    print(error.code)
";
    bench.write("app.py", script);
    let options = "--log log --trace app.trace -- /usr/bin/python3 app.py";
    let run = bench.clwhy().words(options).run();
    assert_eq!(run.stdout, "-7\n", "{}", run.stderr);
    let log = bench.read("log");
    let writes = lines_with(&log, "clEnqueueWriteBuffer");
    assert_eq!(writes.len(), 3, "{log}");
    assert!(
        writes.iter().all(|it| it.ends_with(" at app.py:6")),
        "{log}"
    );
    let row = bench.row("transfers", "WriteBuffer");
    assert_eq!([&row["timed"], &row["bytes"]], [3, 1200]);
}
